"""Set up the engine."""

from __future__ import annotations

import os
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsSettings,
)

from ..plugin.engine import CPU_ONLY, SETTING, SETTINGS_KEY
from ..plugin.resources import tr
from ..plugin.running.parameters import ANY_FILE, make_advanced
from ..plugin.setup.home import Home, default_folder
from ..plugin.setup.installer import Engine, Installer, tested
from ..plugin.setup.libraries import python_in
from ..plugin.setup.machine import BUILDS, Machine, detect_build
from ..plugin.setup.proxy import proxy_variables
from ..plugin.setup.tools import Tools
from .base import Algorithm, Values


class SetupEngine(Algorithm):
    """Installs the libraries that FairSpace computes with, apart from QGIS's own. Just press Run.

    It downloads a Python and the build of PyTorch that fits this machine, and needs no administrator: about 1 GB, or
    5 GB for an NVIDIA GPU. It ends by training on a small synthetic scene, and names the device. Run again, it adds
    only what the engine lacks.

    To use an environment that you already have, give its Python instead; nothing is installed into it.
    """

    TITLE = "Set up the engine"
    GROUP = "start"
    TAGS = "install,setup,update,pytorch,gpu,cuda,environment"
    PYTHON = "PYTHON"
    BUILD = "BUILD"
    FOLDER = "FOLDER"
    ENGINE = "ENGINE"
    DEVICE = "DEVICE"

    def initAlgorithm(self, config: Values | None = None) -> None:
        python = QgsProcessingParameterFile(
            self.PYTHON, tr("Use this existing Python instead"), optional=True, fileFilter=ANY_FILE
        )
        python.setHelp(
            tr("The interpreter of an environment that has the libraries of fairspace/requirements.txt.")
        )
        build = QgsProcessingParameterEnum(
            self.BUILD, tr("PyTorch build"), list(BUILDS), defaultValue="auto", usesStaticStrings=True
        )
        build.setHelp(
            tr("auto asks the NVIDIA driver, if there is one. cu126 and cu130 are for CUDA 12.6 and 13.0.")
        )
        folder = QgsProcessingParameterFile(
            self.FOLDER,
            tr("Folder for the engine"),
            Qgis.ProcessingFileParameterBehavior.Folder,
            optional=True,
        )
        folder.setHelp(tr("By default {}. On Windows its path must be short.").format(_usual_folder()))
        for parameter in (build, folder):
            make_advanced(parameter)
        for parameter in (python, build, folder):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputString(self.ENGINE, tr("The engine's Python")))
        self.addOutput(QgsProcessingOutputString(self.DEVICE, tr("Device")))

    def prepareAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self.proxy = proxy_variables()
        return True

    def process(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        tools = Tools(feedback, proxy=self.proxy)
        if given := self.parameterAsFile(parameters, self.PYTHON, context):
            # Not resolved: an environment's interpreter is a link to one that lacks its libraries.
            python = Path(given).absolute()
            engine = tested(python_in(python) if python.is_dir() else python, tools)
        else:
            build = self.parameterAsEnumString(parameters, self.BUILD, context)
            engine = _install(
                build, folder=self.parameterAsFile(parameters, self.FOLDER, context), tools=tools
            )
        _adopt(engine, feedback)
        return {self.ENGINE: str(engine.python), self.DEVICE: engine.device}

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        self.provider().engine_ready.emit()
        return {}


def _usual_folder() -> Path:
    return default_folder(Path(QgsApplication.qgisSettingsDirPath()))


def _install(build: str, folder: str, tools: Tools) -> Engine:
    machine = Machine.here()
    if machine.is_mac:
        build = "cpu"  # The one build for macOS, which has MPS too.
    elif build == "auto":
        build = detect_build(tools)
    setting = QgsSettings().value(SETTINGS_KEY, "", str)
    current = Path(setting) if setting else None
    home = Home(Path(folder).absolute()) if folder else Home.of(current, otherwise=_usual_folder())
    engine = Installer(home=home, machine=machine, build=build, tools=tools).set_up(current)
    if build != "cpu" and engine.device == "cpu" and not engine.gpu_fault:
        tools.warn(
            tr(
                "torch was installed for CUDA but finds no GPU, so the CPU will be used. Update the NVIDIA driver."
            )
        )
    return engine


def _adopt(engine: Engine, feedback: QgsProcessingFeedback) -> None:
    ProcessingConfig.setSettingValue(SETTING, str(engine.python))
    ProcessingConfig.setSettingValue(CPU_ONLY, bool(engine.gpu_fault))
    if engine.gpu_fault:
        text = tr(
            "The GPU failed its test, so FairSpace will use the CPU. Run this again to try the GPU anew. {}"
        )
        feedback.pushWarning(text.format(engine.gpu_fault))
    feedback.pushInfo(engine.summary)
    if (os.environ.get(SETTING) or str(engine.python)) != str(engine.python):
        feedback.pushWarning(
            tr("The variable {} names another engine, and takes precedence.").format(SETTING)
        )
