"""mpv and Kodi on a virtual screen, in a network namespace with only loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import chdir, contextmanager
from subprocess import PIPE

import psutil
import pytest
from PIL import ImageGrab

from pipeline.players.kodi_zip import ADDON_ID

SIZE = (960, 540)
_PATIENCE_S = 60
# All by which Kodi would look for updates or announce itself.
_QUIET_KODI = {
    "general.addonupdates": 2,
    "lookandfeel.enablerssfeeds": "false",
    "services.zeroconf": "false",
    "services.wsdiscovery": "false",
    "services.upnp": "false",
    "services.airplay": "false",
    "services.webserver": "false",
}
_ASK_KODI = """
import json, socket, sys, time
while (link := socket.socket()).connect_ex(("127.0.0.1", 9090)):
    time.sleep(0.1)
link.settimeout(30)
text = ""
for request in sys.stdin:
    link.sendall(request.encode())
    reply = {}
    while "id" not in reply:
        try:
            reply, end = json.JSONDecoder().raw_decode(text := text.lstrip())
            text = text[end:]
        except ValueError:
            text += (link.recv(65536) or sys.exit("Kodi has gone")).decode(errors="replace")
    print(json.dumps(reply), flush=True)
"""


def until(condition):
    deadline = time.monotonic() + _PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came"
        time.sleep(0.1)
    return value


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Screen:
    def __init__(self, inside, display, home):
        self.inside, self.display, self.home = inside, display, home
        # The system's bus and sound server are reached through files, which the namespace does not hide.
        nowhere = dict.fromkeys(("DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"), f"unix:path={home}/none")
        self.environment = nowhere | {"PULSE_SERVER": f"unix:{home}/none", "LANG": "C.UTF-8"}
        self.environment |= {"PATH": os.defpath, "HOME": str(home), "DISPLAY": display}

    def run(self, *command):
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return _running([*self.inside, *command], env=self.environment, cwd=self.home, **quiet)

    def press(self, *keys):
        subprocess.run([*self.inside, "xdotool", "key", "--delay", "150", *keys], env=self.environment, check=True)

    def picture(self):
        return ImageGrab.grab(xdisplay=self.display)


@contextmanager
def screen(inside, home, size=SIZE):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    home.mkdir(exist_ok=True)
    # Left to choose, the server would take a number that is in use outside the namespace.
    number = next(n for n in range(100 + os.getpid() % 500, 1000) if not os.access(f"/tmp/.X11-unix/X{n}", os.F_OK))
    command = [*inside, "Xvfb", f":{number}", "-displayfd", "1", "-screen", "0", "{}x{}x24".format(*size), "-noreset"]
    with _running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout.readline()
        try:
            yield Screen(inside, f":{number}", home)
        finally:
            server.terminate()
            server.wait()


def _last_logged(log, opening):
    found = re.findall(rf"{opening} (.*)", log.read_text(errors="replace"))
    return json.loads(found[-1]) if found else None


class Mpv:
    def __init__(self, link, log):
        self._link, self.log = link, log

    def ask(self, *command):
        self._link.write(json.dumps({"command": command}) + "\n")
        self._link.flush()
        return next(reply for reply in map(json.loads, self._link) if "request_id" in reply).get("data")

    def time_s(self):
        return self.ask("get_property", "time-pos")

    def rows(self):
        return _last_logged(self.log, "Showing")


@contextmanager
def mpv(screen, *arguments):
    if not (program := shutil.which("mpv")):
        pytest.skip("needs mpv")
    log = screen.home / "mpv.log"
    flags = ["--vo=x11", "--ao=null", "--ytdl=no", "--osc=no", "--keep-open", "--geometry=100%x100%+0+0"]
    with screen.run(program, *flags, "--input-ipc-server=ipc", f"--log-file={log}", *arguments):
        with socket.socket(socket.AF_UNIX) as link, chdir(screen.home):  # a socket's path must be short
            until(lambda: link.connect_ex("ipc") == 0)
            player = Mpv(link.makefile("rw", encoding="utf-8", errors="replace"), log)
        until(lambda: player.ask("get_property", "vo-configured") and player.ask("get_property", "seeking") is False)
        yield player


class Kodi:
    """It keeps one connection, since Kodi can crash if a client leaves while it announces something."""

    def __init__(self, screen, link):
        self._link, self.log = link, screen.home / ".kodi/temp/kodi.log"

    def ask(self, method, **parameters):
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
        print(request, file=self._link.stdin, flush=True)
        return json.loads(self._link.stdout.readline()).get("result")

    def state(self, *names):
        return self.ask("Player.GetProperties", playerid=1, properties=names)

    def time_s(self):
        now = self.state("time")["time"]
        return 3600 * now["hours"] + 60 * now["minutes"] + now["seconds"] + now["milliseconds"] / 1000

    def holds(self, condition):
        return self.ask("XBMC.GetInfoBooleans", booleans=[condition])[condition]

    def play(self, film):
        self.ask("Player.Open", item={"file": str(film)})
        until(lambda: self.holds("Player.HasVideo + Window.IsActive(fullscreenvideo) + !System.HasActiveModalDialog"))

    def stop(self):
        self.ask("Player.Stop", playerid=1)
        until(lambda: self.holds("!Player.HasVideo + Window.IsActive(home)"))

    def seek(self, time_s):
        minutes, seconds = divmod(int(time_s), 60)
        to = {"minutes": minutes, "seconds": seconds, "milliseconds": round(time_s % 1 * 1000)}
        self.ask("Player.Seek", playerid=1, value={"time": to})

    def rows(self):
        return _last_logged(self.log, "scene-actors: showing")


@contextmanager
def kodi(screen, addon):
    if not (program := shutil.which("kodi")):
        pytest.skip("needs Kodi")
    data = screen.home / ".kodi"
    (data / "userdata").mkdir(parents=True, exist_ok=True)
    settings = "".join(f'<setting id="{key}">{value}</setting>' for key, value in _QUIET_KODI.items())
    (data / "userdata/guisettings.xml").write_text(f'<settings version="2">{settings}</settings>')
    (data / "userdata/advancedsettings.xml").write_text(
        "<advancedsettings><loglevel hide='true'>1</loglevel><splash>false</splash></advancedsettings>"
    )
    with zipfile.ZipFile(addon) as archive:
        archive.extractall(data / "addons")
    asking, pipes = [*screen.inside, sys.executable, "-Sc", _ASK_KODI], {"stdin": PIPE, "stdout": PIPE, "text": True}
    with screen.run(program) as launcher, subprocess.Popen(asking, **pipes) as link:
        player = Kodi(screen, link)
        try:
            until(lambda: player.ask("JSONRPC.Ping"))
            until(lambda: player.holds("Window.IsActive(yesnodialog)"))  # about the add-on that it has found
            until(lambda: screen.press("Escape") or not player.holds("System.HasActiveModalDialog"))
            player.ask("Addons.SetAddonEnabled", addonid=ADDON_ID, enabled=True)
            until(lambda: f"keymaps/0-{ADDON_ID}" in player.log.read_text(errors="replace"))
            yield player
        finally:
            link.kill()
            for child in psutil.Process(launcher.pid).children(recursive=True):
                child.kill()
