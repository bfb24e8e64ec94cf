"""axe-core on a page as it stands, light on a desktop and dark on a phone."""

from axe_playwright_python.base import AXE_SCRIPT

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 640}
FAULTS = """async () => {
  const options = { resultTypes: ["violations"], rules: { "target-size": { enabled: true } } };
  const { violations } = await axe.run(options);
  const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  const { scrollWidth, clientWidth } = document.documentElement;
  return scrollWidth > clientWidth ? [...faults, "It scrolls sideways."] : faults;
}"""


def faults_on(page):
    page.evaluate(AXE_SCRIPT)
    faults = []
    for theme, size in (("light", DESKTOP), ("dark", PHONE)):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        faults += [f"{page.url}, {theme}: {fault}" for fault in page.evaluate(FAULTS)]
    return faults
