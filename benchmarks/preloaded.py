"""Importing this loads the daemon's libraries and kernels, so that a fork starts at once."""

import doorward.service.daemon  # noqa: F401
from doorward.watchlist.index import warm_kernels
from tests.support.faces_of import classic, face_of

classic().encode(face_of(1))
warm_kernels(classic())
