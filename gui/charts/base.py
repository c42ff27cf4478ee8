"""The chart that every other builds on: themed, with a legend, savable, and paintable onto a page."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QGuiApplication,
    QHelpEvent,
    QImage,
    QPainter,
    QPen,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QHBoxLayout, QMenu, QMessageBox, QSizePolicy, QToolTip, QWidget

from engine.core.arrays import Floats
from engine.core.files import replacing
from engine.core.findings import UserError
from gui.charts.axes import Axis
from gui.charts.legend import Key, legend_height, paint_legend
from gui.core import theme
from gui.widgets.buttons import icon_button
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.text import plain_tip

FEW_POINTS = 300
_PADDING = 8
_TITLE_HEIGHT = 24
_MENU_WIDTH = 30
_PNG_SCALE = 2


class Chart(QWidget):
    """A subclass keeps its data, overrides `draw`, and calls `redraw` when the data changes.

    `plot` is a pyqtgraph PlotItem. With `light`, the chart ignores the window's theme, as the PDF needs.
    """

    def __init__(self, title: str = "", light: bool = False) -> None:
        super().__init__()
        self.title = title
        self.keys: list[Key] = []
        self.message = ""
        """Written across the chart, such as why it is empty."""
        self.headroom = 0
        """Pixels kept free above the plot, for `paint_over`."""
        self._light = light
        self.text_font = QFont(theme.FONT)
        self.text_font.setPixelSize(12)
        self.x_axis, self.y_axis = Axis("bottom"), Axis("left")
        self.plot = pg.PlotItem(axisItems={"bottom": self.x_axis, "left": self.y_axis}, enableMenu=False)
        self.plot.hideButtons()
        self.view = pg.GraphicsView()
        self.view.setCentralItem(self.plot)
        self.view.viewport().installEventFilter(self)
        self.overlay = _Overlay(self.plot, self._paint_overlay)
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.setSpacing(0)
        self.row.addWidget(self.view)
        self._menu_button = icon_button("export", "Save or copy this chart", self._show_menu_at_button)
        self._menu_button.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(220, 150)
        self.setAccessibleName(title)
        self._apply_colours()
        if not light:
            theme.signals.changed.connect(self._follow_theme)

    @property
    def colours(self) -> theme.Colours:
        return theme.LIGHT if self._light else theme.colours()

    def draw(self) -> None:
        """Adds items to `plot` and keys to `keys`, in `colours`. Both are empty when it is called."""

    def paint_over(self, painter: QPainter) -> None:
        """Paints above the plot, in the chart's pixels."""

    def tip_at(self, x: float, y: float) -> str:
        """The tooltip at these data coordinates, as plain text."""
        return ""

    def reset_view(self) -> None:
        self.plot.enableAutoRange()

    def redraw(self, keep_view: bool = False) -> None:
        self.plot.clear()
        self.keys, self.message = [], ""
        if not keep_view:
            self.reset_view()
        self.draw()
        for axis in (self.x_axis, self.y_axis):
            axis.setStyle(showValues=not self.message)
        self.arrange(self.plot.size().width())
        self.view.viewport().update()

    def label_axes(self, x: str = "", y: str = "") -> None:
        for axis, text in ((self.x_axis, x), (self.y_axis, y)):
            axis.setLabel(escape(text))

    def add_line(
        self, x: Floats, y: Floats, colour: str, label: str = "", dashed: bool = False, smooth: bool = True
    ) -> Any:
        """NaN breaks the line."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        # Qt takes a hundred times longer over a long line that is wider than a pixel.
        pen = pg.mkPen(colour, width=2 if len(x) <= FEW_POINTS else 1, style=style)
        line = self.plot.plot(x, y, pen=pen, connect="finite", antialias=smooth)
        if label:
            self.keys.append(Key(label, colour, "dashed" if dashed else "line"))
        return line

    def add_points(self, x: Floats, y: Floats, colour: str, label: str = "", size: int = 7, symbol: str = "o") -> Any:
        points = pg.ScatterPlotItem(x, y, pen=None, brush=pg.mkBrush(colour), size=size, symbol=symbol)
        self.plot.addItem(points)
        if label:
            self.keys.append(Key(label, colour, "dot"))
        return points

    def arrange(self, width: float) -> None:
        """Makes room around the plot for the title and the legend."""
        self.y_axis.fit_names(width)
        top = _PADDING + _TITLE_HEIGHT * bool(self.title) + self.headroom
        self.plot.layout.setContentsMargins(_PADDING, top, 2 * _PADDING, _PADDING + self._legend_height(width))
        self.plot.layout.activate()

    def paint_onto(self, painter: QPainter, target: QRectF, scale: float = 1) -> None:
        """Paints the chart as vectors, laid out as for `target.size() / scale` pixels."""
        on_screen, source = self.plot.geometry(), QRectF(0, 0, target.width() / scale, target.height() / scale)
        items = [item for item in self.view.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        # pyqtgraph measures lines in the device's dots, which may be much smaller than a pixel.
        pens = {item: item.opts["pen"] for item in items if isinstance(item, pg.PlotCurveItem) and item.opts["pen"]}
        for curve, pen in pens.items():
            wider = QPen(pen)
            wider.setWidthF(pen.widthF() * scale * painter.deviceTransform().m11())
            curve.setPen(wider)
        self._resize_plot(source)
        # The axes learn their widths by being painted, so the first pass goes nowhere.
        scrap = QImage(1, 1, QImage.Format.Format_RGB32)
        with QPainter(scrap) as rehearsal:
            self._render(rehearsal, source, source)
        self._render(painter, target, source)
        for item in items:
            item.setExportMode(False)
        for curve, pen in pens.items():
            curve.setPen(pen)
        self._resize_plot(on_screen)

    def _render(self, painter: QPainter, target: QRectF, source: QRectF) -> None:
        self.arrange(source.width())
        self.view.scene().prepareForPaint()
        painter.save()
        painter.fillRect(target, QColor(self.colours.surface))
        self.view.scene().render(painter, target, source, Qt.AspectRatioMode.IgnoreAspectRatio)
        painter.restore()

    def image(self) -> QImage:
        image = QImage(self.view.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        with QPainter(image) as painter:
            self.paint_onto(painter, QRectF(self.view.rect()))
        return image

    def save(self, path: Path) -> None:
        """As SVG if the name says so, else as PNG. Raises UserError."""
        with replacing(path) as draft:
            if path.suffix.lower() == ".svg":
                drawing = QSvgGenerator()
                drawing.setFileName(str(draft))
                drawing.setResolution(96)
                drawing.setSize(self.view.size())
                drawing.setViewBox(self.view.rect())
                with QPainter(drawing) as painter:
                    self.paint_onto(painter, QRectF(self.view.rect()))
            elif not self.image().save(str(draft), "PNG"):  # type: ignore[call-overload]
                raise OSError("the picture could not be written")

    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save as PNG…", lambda: self._ask_to_save("png"))
        menu.addAction("Save as SVG…", lambda: self._ask_to_save("svg"))
        menu.addAction("Copy picture", lambda: QGuiApplication.clipboard().setImage(self.image()))
        menu.addSeparator()
        menu.addAction("Reset zoom", self.reset_view)
        return menu

    def _ask_to_save(self, suffix: str) -> None:
        path = choose_file_to_save(self, "Save chart", f"chart.{suffix}", f"{suffix.upper()} picture (*.{suffix})")
        try:
            if path:
                self.save(path)
        except UserError as error:
            QMessageBox.warning(self, "The chart was not saved", plain_tip(str(error)))

    def _show_menu_at_button(self) -> None:
        self.menu().popup(self._menu_button.mapToGlobal(QPoint(0, self._menu_button.height())))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QContextMenuEvent):
            self.menu().popup(event.globalPos())
        elif isinstance(event, QHelpEvent):
            point = self.plot.vb.mapSceneToView(self.view.mapToScene(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(self.tip_at(point.x(), point.y())), self)
        elif event.type() == QEvent.Type.MouseButtonDblClick:
            self.reset_view()
        else:
            if isinstance(event, QResizeEvent):
                self._fit(event.size())
            return False
        return True

    def _fit(self, size: QSize) -> None:
        self._menu_button.setGeometry(size.width() - _MENU_WIDTH - 2, size.height() - 28, _MENU_WIDTH, 26)
        self._menu_button.raise_()
        self._resize_plot(QRectF(0, 0, size.width(), size.height()))

    def _resize_plot(self, box: QRectF) -> None:
        # The margins of a larger size would keep the plot from shrinking.
        self.plot.layout.setContentsMargins(0, 0, 0, 0)
        self.plot.layout.activate()
        self.plot.setGeometry(box)
        self.arrange(box.width())

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_theme()

    def _follow_theme(self) -> None:
        """A hidden chart waits until it is shown, which keeps a change of theme quick."""
        if self.isVisible() and self._drawn_in is not self.colours:
            self._apply_colours()
            self.redraw(keep_view=True)

    def _apply_colours(self) -> None:
        self._drawn_in = self.colours
        self.view.setBackground(self.colours.surface)
        for axis in (self.x_axis, self.y_axis):
            axis.setFont(self.text_font)
            axis.label.setFont(self.text_font)
            axis.setPen(self.colours.border)
            axis.setTextPen(self.colours.muted)

    def _legend_height(self, width: float) -> int:
        return legend_height(self.keys, QFontMetrics(self.text_font), width - 2 * _PADDING - _MENU_WIDTH)

    def _paint_overlay(self, painter: QPainter) -> None:
        painter.setFont(self.text_font)
        painter.save()
        self.paint_over(painter)
        painter.restore()
        area = self.overlay.boundingRect().adjusted(_PADDING, _PADDING, -_PADDING - _MENU_WIDTH, -_PADDING // 2)
        legend = area.adjusted(4, area.height() - self._legend_height(self.plot.size().width()), 4, 0)
        paint_legend(painter, self.keys, legend, self.colours.text)
        painter.setPen(QColor(self.colours.muted))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)
        bold = QFont(self.text_font)
        bold.setPixelSize(14)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(bold)
        painter.setPen(QColor(self.colours.text))
        title = QFontMetrics(bold).elidedText(self.title, Qt.TextElideMode.ElideRight, int(area.width()))
        painter.drawText(area.translated(4, 0), Qt.TextFlag.TextSingleLine, title)


class _Overlay(pg.GraphicsObject):  # type: ignore[misc]
    """Covers the whole chart, and paints by calling back."""

    def __init__(self, plot: Any, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint, self._area = paint, QRectF()
        self.setParentItem(plot)
        self.setZValue(10)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        plot.geometryChanged.connect(self._cover)

    def _cover(self) -> None:
        self.prepareGeometryChange()
        self._area = self.parentItem().rect()

    def boundingRect(self) -> QRectF:
        return QRectF(self._area)

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint(painter)
