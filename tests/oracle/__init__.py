"""Tiny random tasks and the truth about them, found naively and with no code from satplan."""

from oracle.generator import random_task
from oracle.task import RandomTask

__all__ = ["RandomTask", "random_task"]
