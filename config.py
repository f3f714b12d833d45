"""Every setting with its default.

Override one in a `config.py` in the data folder, or as an environment variable such as
VISAVIS_PORT=8080. Values must be plain literals: these files are read as data, never run.
"""

# The address to listen on. "0.0.0.0" lets other computers connect.
HOST = "127.0.0.1"

# The port to listen on.
PORT = 8000

# postgresql://USER:PASSWORD@HOST/NAME. Empty means SQLite in the data folder.
DATABASE_URL = ""

# Creates the account "admin" with this password, if that account does not exist.
ADMIN_PASSWORD = ""

# Behind a proxy: the address that browsers use, such as "https://example.org/lab/gabor".
PUBLIC_URL = ""

# How many proxies stand in front of the server. Only then are X-Forwarded-* headers believed.
PROXIES = 0

# Whether a new database starts with the built-in studies.
BUILT_IN_STUDIES = True

# An unfinished session gives up its place in the balance after this long without an answer.
PLACE_TIMEOUT_MINUTES = 30

# Failed logins allowed from one address.
LOGIN_LIMIT = "10 per 5 minutes"

# New sessions allowed from one address. A whole class may share one.
START_LIMIT = "3000 per 10 minutes"

# Disk space, in the system's temporary folder, for images drawn for subjects' screens.
IMAGE_CACHE_MB = 1000
