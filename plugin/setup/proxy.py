"""QGIS's proxy, as the variables that pip and py-rattler read."""

from __future__ import annotations

import os
import sys
from urllib.parse import quote, urlsplit

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkProxyQuery

from .machine import TORCH_INDEX

SCHEMES = {
    QNetworkProxy.ProxyType.HttpProxy: "http",
    QNetworkProxy.ProxyType.HttpCachingProxy: "http",
    QNetworkProxy.ProxyType.Socks5Proxy: "socks5h",
}


def proxy_variables() -> dict[str, str]:
    """Call it on the main thread, whose manager has any stored password."""
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.fallbackProxy()
    if not proxy.hostName():
        proxy = _system_proxy()
    if proxy.type() not in SCHEMES or not proxy.hostName():
        return {}
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    host = proxy.hostName().strip().rpartition("://")[2].rstrip("/")
    port = f":{proxy.port()}" if proxy.port() else ""
    address = f"{SCHEMES[proxy.type()]}://{login}{host}{port}"
    variables = {"HTTP_PROXY": address, "HTTPS_PROXY": address}
    direct = [
        urlsplit(url).hostname or url for url in (*manager.noProxyList(), *manager.excludeList()) if url
    ]
    if direct:
        variables["NO_PROXY"] = ",".join(direct)
    if sys.platform != "win32":
        # Where both spellings can be set, programs differ in which they prefer.
        variables |= {name.lower(): value for name, value in variables.items()}
    return variables


def _system_proxy() -> QNetworkProxy:
    """Offices often name theirs in a script (PAC), which Qt can follow and pip cannot. Linux names it in variables."""
    if sys.platform == "linux" or "HTTPS_PROXY" in map(str.upper, os.environ):
        return QNetworkProxy()
    proxies = QNetworkProxyFactory.systemProxyForQuery(QNetworkProxyQuery(QUrl(TORCH_INDEX)))
    return next((proxy for proxy in proxies if SCHEMES.get(proxy.type()) == "http"), QNetworkProxy())
