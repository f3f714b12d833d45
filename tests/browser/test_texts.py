"""Duration, progress, Markdown, questions and languages, as subjects and the form show them."""

from tests.support.browser import CONTINUE, STORED, answer, go_on_to, log_in, wait_for
from tests.support.labs import add_study, stored_rows
from tests.support.questions import QUESTIONS
from visavis.studies.lifecycle import update_study
from visavis.studies.records import find_study

ETHICS = "# Aim\n\n- <b>one</b>\n- [two](https://elsewhere.test/)"


def test_a_whole_session_loses_nothing_and_keeps_its_texts(lab, server, page):
    texts = {"consent": ETHICS, "debriefing": "First", "completion_code": "Code **{code}** {code}"}
    study = add_study(
        lab,
        language="de",
        texts=texts,
        questions=QUESTIONS,
        minutes=12,
        compare_with_model=True,
        recruitment={"completion_code": "A*B*"},
    )
    page.goto(f"{server.url}/s/small")
    wait_for(page, "consent")
    assert "etwa 12 Minuten" in page.inner_text("main")
    assert page.locator("main h2, main li").all_inner_texts() == ["Aim", "<b>one</b>", "two"]
    with page.expect_popup() as opened:
        page.click("text=two")
    opened.value.close()

    go_on_to(page, "questions")
    page.fill("[name=q_sleep]", "1.500")
    messages = "[...document.querySelectorAll('input:invalid')].map((x) => x.validationMessage)"
    assert [each.split()[1] for each in page.evaluate(messages)] == ["beantworten", "Sie"]
    page.fill("[name=q_sleep]", "7,5")
    page.check("text=left")
    edited = {"language": "fr", "texts": {"debriefing": "Then"}, "questions": []}
    update_study(lab, study, study.definition.model_copy(update=edited))
    page.reload()
    go_on_to(page, "questions")
    page.dblclick(CONTINUE)
    assert wait_for(page, "instructions") and "4 Bilder" in page.inner_text("main")

    progress = []
    for pause in ("feedback", "pause"):
        answer(page, 2)
        wait_for(page, pause)
        progress.append(page.inner_text("#progress").strip())
    assert progress == [
        "Fortschritt: 0 von 4 Bildern. Die Übung zählt nicht mit.",
        "Fortschritt: 2 von 4 Bildern.",
    ]
    answer(page, 2)
    wait_for(page, "questions")
    page.check("[name=q_effort][value='4']")
    page.fill("[name=q_remarks]", "gut\nso")
    page.route("**/api/replies", lambda route: route.abort())
    page.click(CONTINUE)
    wait_for(page, "waiting")
    page.reload()
    wait_for(page, "resume")
    page.unroute("**/api/replies")
    go_on_to(page, "done")
    assert page.inner_text("main").count("A*B*") == 2
    assert ("First" in page.inner_text("main"), page.inner_text("#completion-code")) == (
        True,
        "A*B*",
    )
    assert "Das Modell: " in page.inner_text("#comparison")
    row = stored_rows(lab)[0]
    assert [row[f"q_{each['name']}"] for each in QUESTIONS] == ["left", "7.5", "4", "gut\nso"]
    assert "gut" not in page.evaluate(STORED)


def test_the_next_person_gets_todays_consent_and_sends_what_was_left(lab, server, page):
    study = add_study(lab, questions=QUESTIONS[1:2], texts={"consent": "Old"})
    page.goto(f"{server.url}/s/small")
    go_on_to(page, "questions")
    page.fill("[name=q_sleep]", "6")
    page.route("**/api/replies", lambda route: route.abort())
    page.click(CONTINUE)
    update_study(lab, study, study.definition.model_copy(update={"texts": {"consent": "New"}}))
    page.reload()
    wait_for(page, "resume")
    page.unroute("**/api/replies")
    with page.expect_response("**/api/replies") as sent:
        page.click('[data-action="restart"]')
    assert (sent.value.status, sent.value.request.post_data_json["answers"]) == (200, {"sleep": 6})
    assert wait_for(page, "consent") and page.inner_text(".markdown").strip() == "New"


def test_a_consent_screen_that_comes_again_says_why(lab, server, page):
    study = add_study(lab, texts={"consent": "Old"})
    page.goto(f"{server.url}/s/small")
    page.reload()
    assert wait_for(page, "consent") and not page.is_visible("[role=alert]")
    update_study(lab, study, study.definition.model_copy(update={"texts": {"consent": "New"}}))
    page.click(CONTINUE)
    assert "has been updated" in page.inner_text("[role=alert]")
    assert page.inner_text(".markdown").strip() == "New"


def test_the_form_follows_the_language_and_edits_questions(lab, server, page):
    add_study(lab, texts={"debriefing": "Mine"})
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/studies/small/settings")
    page.fill("[name=language]", "it")
    page.wait_for_selector("#still-english")
    listed = page.locator("#still-english a").all_text_contents()
    assert ("Consent" in listed, "Debriefing" in listed) == (True, False)
    page.fill("[name=language]", "es")
    page.wait_for_selector("text=model-translated")
    assert page.input_value("[name='texts.consent']").startswith("Este es un estudio")
    page.click("text=Questions of your own")
    page.click("#add-question")
    for part, typed in {"text": "¿Mano?", "name": "hand", "options": "izquierda\n"}.items():
        page.fill(f"[data-part={part}]", typed)
    page.reload()
    page.click("text=Save the settings")
    assert "Questions: number 1: options" in page.inner_text(".notice.error")
    page.fill("[data-part=options]", "izquierda\nderecha")
    page.click("text=Save the settings")
    page.wait_for_selector(".notice.success")
    saved = find_study(lab, "small").definition
    assert (saved.language, saved.texts) == ("es", {"debriefing": "Mine"})
    assert [(each.text, each.options) for each in saved.questions] == [
        ("¿Mano?", ["izquierda", "derecha"])
    ]


def test_a_study_that_may_stop_early_says_up_to(lab, server, page):
    design = {"order": "adaptive", "adaptive_trials": 10, "adaptive_interval": 1, "repeats": [5]}
    add_study(lab, design=design, minutes=7)
    page.goto(f"{server.url}/s/small")
    for screen, said in {"consent": "about 7 minutes", "instructions": "10 pictures"}.items():
        go_on_to(page, screen)
        assert f"up to {said}" in page.inner_text("main")
    answer(page, 3)
    go_on_to(page, "stimulus")
    page.reload()
    wait_for(page, "resume")
    assert page.inner_text("#progress").strip() == "Progress: 1 of up to 10 pictures."
