from engine.export.subject import Subject

__all__ = ["Subject"]
