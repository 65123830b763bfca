"""The paper: its claims, judged on a study, and its nine figures."""
