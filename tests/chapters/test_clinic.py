"""The chapter itself asserts that every patient is ill. Here the printed cures must heal them."""

import re

from tests.notebooks import cells


def test_each_printed_cure_sends_its_patient_home():
    code, prose = cells("14", "code"), "\n".join(cells("14", "markdown"))
    patients = [cell for cell in code if cell.startswith("# Patient")]
    cures = re.findall(r"```diff\n(.*?)```", prose, re.DOTALL)
    assert len(patients) >= 8

    clinic = {}
    for cell in code[: code.index(patients[0])]:
        exec(cell, clinic)
    for number, (patient, cure) in enumerate(zip(patients, cures, strict=True), start=1):
        old, new = ("".join(re.findall(rf"^\{sign}(.*\n)", cure, re.MULTILINE)) for sign in "-+")
        assert f"{patient}\n".count(old) == 1
        exec(f"{patient}\n".replace(old, new), clinic)
        clinic["admit"](clinic[f"Patient{number}"])

    names = [f"Patient{n + 1}" for n in range(len(patients))]
    (ward_round,) = [cell for cell in code if cell.startswith("mended = []")]
    exec(ward_round.replace("[]", repr(names), 1), clinic)
    assert clinic["well"] == ["Healthy", *names]
