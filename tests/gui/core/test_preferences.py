from PySide6.QtCore import QSettings

from engine.core.files import home
from gui.core import preferences
from tests.gui.driving import wait_until


def test_the_latest_value_is_known_at_once_and_reaches_the_file():
    for workers in range(1, 30):
        preferences.put("workers", workers)
        assert preferences.number("workers") == workers
    path = home() / "preferences.ini"
    wait_until(lambda: path.exists() and "workers=29" in path.read_text())
    QSettings(str(path), QSettings.Format.IniFormat).setValue("workers", 3)
    wait_until(lambda: preferences.number("workers") == 3, seconds=5)
