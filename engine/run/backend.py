"""joblib's worker processes, without its wait at the end of each call."""

import threading

from joblib.parallel import LokyBackend


class Backend(LokyBackend):  # type: ignore[misc]
    def terminate(self) -> None:
        """Deleting the shared arrays' files sleeps for a tenth of a second, which the results need not wait for."""
        threading.Thread(target=super().terminate, daemon=True).start()
