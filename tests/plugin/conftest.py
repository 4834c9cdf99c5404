import pytest
from profiles import Profile
from qgis.core import QgsApplication, QgsLayerTreeModel, QgsProject
from qgis.gui import QgsLayerTreeView
from start import load_package
from window import Window

PACKAGE = load_package()


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_processing, qgis_iface):
    # Processing hands this to C++ when it loads results, and would be given a mock.
    view = QgsLayerTreeView()
    view.setModel(QgsLayerTreeModel(QgsProject.instance().layerTreeRoot(), view))
    qgis_iface.layerTreeView = lambda: view
    qgis_iface.browserModel = lambda: None
    loaded = PACKAGE.classFactory(qgis_iface)
    loaded.initProcessing()
    yield loaded
    loaded.unload()


@pytest.fixture(autouse=True)
def project(tmp_path_factory):
    """With a home of its own, since dialogs and the drawing tool keep their results there."""
    QgsProject.instance().setPresetHomePath(str(tmp_path_factory.mktemp("project")))
    yield QgsProject.instance()
    QgsProject.instance().clear()
    QgsApplication.processEvents()


@pytest.fixture(scope="session")
def sample(plugin, tmp_path_factory):
    """The synthetic sample data, by the names of its outputs."""
    import processing

    folder = tmp_path_factory.mktemp("données d'essai")
    suffixes = {
        "ZONES": "gpkg",
        "FIELDS": "gpkg",
        "LABELS": "tif",
        "MAP": "tif",
        "IMAGE": "tif",
        "WEATHER": "csv",
        "YIELDS": "csv",
    }
    return processing.run(
        "fairspace:sampledata",
        {name: str(folder / f"{name.lower()}.{end}") for name, end in suffixes.items()},
    )


@pytest.fixture(scope="session")
def audited(sample, tmp_path_factory):
    import processing

    folder = tmp_path_factory.mktemp("audit")
    inputs = {
        "MAP": sample["MAP"],
        "BASE_MAP": sample["LABELS"],
        "LABEL_RASTER": sample["LABELS"],
        "ZONES": sample["ZONES"],
        "GRIDS": "2x2",
    }
    return processing.run(
        "fairspace:audit",
        inputs | {"OUTPUT": str(folder / "scores.gpkg"), "REPORT": str(folder / "audit.html")},
    )


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """A clean profile with the ZIP installed."""
    return Profile(tmp_path_factory.mktemp("profile")).install()


@pytest.fixture
def window(plugin):
    """The plugin with its toolbar, in a window."""
    plugin.unload()
    window = Window()
    window.plugin = PACKAGE.classFactory(window)
    window.plugin.initGui()
    yield window
    window.plugin.unload()
    window.close()
    plugin.initProcessing()
