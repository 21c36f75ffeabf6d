"""The web pages: an event's report, a bot's page, the replay viewer, and the files of a static site.

The templates, scripts and styles are in assets/, in one folder for each kind of page.
"""
