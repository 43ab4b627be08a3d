"""Scheduling: a temporal task as a project of jobs, resources and calendars."""
