"""From trials to the figures and tables that pages, commands and the report all show."""
