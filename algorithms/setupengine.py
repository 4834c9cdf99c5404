"""Set up the engine."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
)

from ..fairspace.errors import EngineError
from ..plugin.engine import SETTING, run_engine
from ..plugin.installer import BUILDS, Installer
from ..plugin.interpreters import python_in
from ..plugin.resources import tr
from ..plugin.running.parameters import ANY_FILE, make_advanced
from .base import Algorithm, Values


class SetupEngine(Algorithm):
    """Installs the libraries that FairSpace computes with, apart from QGIS's own. Run it once.

    It makes a Python environment in your QGIS profile, with the build of PyTorch that fits this machine:
    about 1 GB, or 5 GB for an NVIDIA GPU. It ends by training on a small synthetic scene, and names the device.

    To use an environment that you already have, give its Python instead; nothing is installed into it.
    """

    TITLE, GROUP = "Set up the engine", "start"
    TAGS = "install,setup,pytorch,gpu,cuda,environment"
    PYTHON, BUILD, ENGINE, DEVICE = "PYTHON", "BUILD", "ENGINE", "DEVICE"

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
        make_advanced(build)
        self.addParameter(python)
        self.addParameter(build)
        self.addOutput(QgsProcessingOutputString(self.ENGINE, tr("The engine's Python")))
        self.addOutput(QgsProcessingOutputString(self.DEVICE, tr("Device")))

    def process(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if given := self.parameterAsFile(parameters, self.PYTHON, context):
            # Not resolved: an environment's interpreter is a link to one that lacks its libraries.
            python = Path(given).absolute()
            return self._adopt(python_in(python) if python.is_dir() else python, feedback)
        home = Path(QgsApplication.qgisSettingsDirPath(), "fairspace")
        try:
            home.mkdir(exist_ok=True)
            earlier = list(home.glob("engine-*"))
            # A new folder, so that a working engine survives a failed set-up.
            installer = Installer(Path(tempfile.mkdtemp(prefix="engine-", dir=home)), feedback)
        except OSError as error:
            raise EngineError(tr("Cannot write to {}: {}.").format(home, error.strerror)) from error
        try:
            build = self.parameterAsEnumString(parameters, self.BUILD, context)
            build = installer.detect_build() if build == "auto" else build
            results = self._adopt(installer.install(build), feedback)
        except BaseException:
            shutil.rmtree(installer.folder, ignore_errors=True)
            raise
        for folder in earlier:
            shutil.rmtree(folder, ignore_errors=True)
        if build != "cpu" and results[self.DEVICE] == "cpu":
            feedback.pushWarning(
                tr("torch was installed for CUDA but finds no GPU. Update the NVIDIA driver.")
            )
        return results

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        self.provider().engine_ready.emit()
        return {}

    def _adopt(self, python: Path, feedback: QgsProcessingFeedback) -> Values:
        feedback.setProgressText(tr("Testing the engine"))
        feedback.setProgress(90)
        result = run_engine(str(python), ["check"], feedback)
        ProcessingConfig.setSettingValue(SETTING, str(python))
        feedback.pushInfo(result["summary"])
        if os.environ.get(SETTING, str(python)) != str(python):
            feedback.pushWarning(
                tr("The variable {} names another engine, and takes precedence.").format(SETTING)
            )
        return {self.ENGINE: str(python), self.DEVICE: result["device"]}
