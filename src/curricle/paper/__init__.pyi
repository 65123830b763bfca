from .pages import sections as sections
