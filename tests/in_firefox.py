"""The `in_firefox` fixture's half inside the namespace. Marionette's profile turns updates and reports off."""

import json
import sys
from pathlib import Path

from marionette_driver.marionette import Marionette


def main():
    job, values = json.load(sys.stdin), []
    folder = Path(job["folder"])
    firefox = Marionette(bin=job["firefox"], headless=True, gecko_log=str(folder / "gecko.log"))
    try:
        firefox.start_session()
        firefox.timeout.script = 60
        for address, scripts in job["visits"]:
            firefox.navigate(address)
            for script in scripts:
                values.append(firefox.execute_async_script(f"({script})().then(arguments[0])", sandbox=None))
                picture = firefox.screenshot(firefox.find_element("id", "player"), format="binary")
                (folder / f"{len(values) - 1}.png").write_bytes(picture)
        (folder / "values.json").write_text(json.dumps(values))
    finally:
        firefox.quit(in_app=False)
        firefox.cleanup()


if __name__ == "__main__":
    main()
