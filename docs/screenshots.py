"""Make the images in docs/images: `python -m docs.screenshots`.

The answers are written for the picture. The jurors are the real local models.
It needs the `local` and `dashboard` extras, Playwright, Chromium and an emoji font.
"""

import tempfile
from pathlib import Path

from trulens.apps.app import TruApp
from trulens.core import Metric, Selector, TruSession
from trulens.core.otel.instrument import instrument
from trulens.otel.semconv.trace import SpanAttributes

from tests.browser import chromium, new_page, open_jury, open_stock_breakdown
from trulens_jury import Jury, local_panel, run_dashboard

IMAGES = Path(__file__).parent / "images"

# For each question, the passage that is retrieved and the answer that is given.
EXCHANGES = {
    "When will my order ship?": ("Orders ship in two days.", "Orders ship in two days."),
    "Do you sell gift cards?": ("We take cards and cash.", "Gift cards never expire."),
    "How long is the warranty?": ("The warranty lasts one year.", "The warranty lasts five years."),
    "When can I call?": ("Support is open from Monday to Friday.", "We are closed at weekends."),
    "Can I send it back?": (
        "You have 30 days. Return shipping costs $5.",
        "You have 30 days. Return shipping is free.",
    ),
}


class SupportBot:
    @instrument(
        span_type=SpanAttributes.SpanType.RETRIEVAL,
        attributes={SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return"},
    )
    def retrieve(self, question: str) -> list[str]:
        return [EXCHANGES[question][0]]

    @instrument()
    def answer(self, question: str) -> str:
        self.retrieve(question)
        return EXCHANGES[question][1]


def record_app() -> str:
    """Answer every question under the jury's eye, and return the last record's id."""
    metric = Metric(
        implementation=Jury(local_panel("groundedness"), aggregation="median"),
        name="Groundedness",
        selectors={
            "source": Selector.select_context(collect_list=True),
            "statement": Selector.select_record_output(),
        },
    )
    bot = SupportBot()
    app = TruApp(bot, main_method=bot.answer, app_name="Support bot", feedbacks=[metric])
    with app as recording:
        for question in EXCHANGES:
            bot.answer(question)
    recording.retrieve_feedback_results(timeout=900)
    return recording.records[-1].record_id


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        session = TruSession(database_url=f"sqlite:///{folder}/trulens.sqlite")
        record_id = record_app()
        with run_dashboard(session, store=f"{folder}/jury.sqlite") as served, chromium() as browser:
            page = new_page(browser, viewport={"width": 1500, "height": 2400})
            table = open_stock_breakdown(page, served, "Support bot", record_id, "Groundedness")
            page.wait_for_timeout(2000)
            top = page.get_by_role("heading", name="Feedback Results").bounding_box()["y"]
            box = table.bounding_box()
            height = box["y"] + box["height"] - top + 16
            clip = {"x": box["x"] - 16, "y": top, "width": box["width"] + 32, "height": height}
            page.screenshot(path=IMAGES / "breakdown.png", clip=clip)

            for view, height in (("Overview", 640), ("Review", 760)):
                page = new_page(browser, viewport={"width": 1400, "height": height})
                open_jury(page, served, view=view)
                # Without the line that names this script's temporary folder.
                page.screenshot(path=IMAGES / f"{view.lower()}.png", style=".places { opacity: 0 }")


if __name__ == "__main__":
    main()
