"""The process that owns a vault."""

import sys

# structlog imports rich if it can, for a style of traceback that we do not use. That is a sixth of all the imports
# before the socket is open. None in `sys.modules` makes an import fail, and structlog then does without.
if "rich" not in sys.modules:
    sys.modules["rich"] = None  # type: ignore[assignment]
    import structlog  # noqa: F401

    del sys.modules["rich"]
