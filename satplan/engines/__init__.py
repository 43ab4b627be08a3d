"""The engines, the table of what each can do, and the portfolio that shares the cores."""
