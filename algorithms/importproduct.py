"""Import a satellite product."""

from __future__ import annotations

from pathlib import Path

from qgis.core import Qgis, QgsProcessingParameterFile

from ..fairspace.productnames import modis_layer, modis_product
from ..plugin.handover import Handover
from ..plugin.handover.rasters import subdatasets
from ..plugin.resources import tr
from ..plugin.running.arguments import Arguments
from ..plugin.running.outputs import Output
from .base import Values
from .command import CommandAlgorithm


class ImportProduct(CommandAlgorithm):
    """Turns Sentinel-2 or MODIS downloads into one stack of named bands, as true reflectance with clouds masked.

    Sentinel-2 L1C or L2A: a .zip, a .SAFE folder or its MTD_MSIL2A.xml, or loose JP2 or COG bands. MODIS MOD09
    or MOD13: HDF4 files, or GeoTIFFs from AppEEARS. Keep the files' own names.

    Tiles of one date are mosaicked. Several dates become a time stack, or their median.
    """

    TITLE = "Import a satellite product"
    GROUP = "data"
    ICON = "data"
    TAGS = "sentinel-2,modis,safe,hdf,reflectance,cloud mask,mosaic,composite"
    FOLDER = "FOLDER"
    OUTPUTS = (Output("OUTPUT", label="Stack", help="The analysis-ready imagery.", file="stack.tif"),)
    NUMBERS = {"bands": "Number of bands", "clear_share": "Share of clear pixels"}

    def add_parameters(self, name: str) -> None:
        super().add_parameters(name)
        if name == "product":
            files = self.parameterDefinition("PRODUCT")
            files.setFlags(files.flags() | Qgis.ProcessingParameterFlag.Optional)
            folder = Qgis.ProcessingFileParameterBehavior.Folder
            parameter = QgsProcessingParameterFile(
                self.FOLDER, tr("Products: or a folder"), folder, optional=True
            )
            parameter.setHelp(tr("A .SAFE folder, or any folder that holds products."))
            self.addParameter(parameter)

    def read_values(self, arguments: Arguments) -> Values:
        values = super().read_values(arguments)
        folder = self.parameterAsFile(arguments.parameters, self.FOLDER, arguments.context)
        sources = [Path(source) for source in (*values["product"], folder) if source]
        if arguments.handover:
            sources = [file for source in sources for file in _readable(source, arguments.handover)]
        return values | {"product": sources}


def _readable(source: Path, handover: Handover) -> list[Path]:
    """The source and, since the engine's GDAL cannot read HDF4, GeoTIFF copies of such files' layers."""
    files = sorted(source.rglob("[!.]*")) if source.is_dir() else [source]
    in_hdf4 = [file for file in files if file.suffix.lower() == ".hdf" and modis_product(file.name)]
    copies = []
    for file in in_hdf4:
        for layer in subdatasets(str(file)):
            name = layer.rpartition(":")[2].strip('"')
            if modis_layer(name):
                copies.append(Path(handover.translate(layer, name=f"{file.stem}.{name}")))
    if not copies:
        return [source]
    return copies + [file for file in files if file.suffix.lower() in (".tif", ".tiff")]
