import random

import pytest

from conversations.services.campaigns.phone_cells import looks_like_phone
from conversations.services.spreadsheets import delimited

WORDS = """
    Ana Luis Paz Silva Pedro José María Jesús Raúl Ramón Inés Andrés Sebastián Tomás Iván Ángel Álvaro Óscar
    Úrsula Érica Ítalo Ñusta Begoña Muñoz Peña Núñez Ibáñez Díaz Díez Ríos Solís Luís Martí Noé Pérez
    León Gómez García Güemes Agüero Alcalá Bogotá Cantú Miró Sá João Simão Sebastião Leão Falcão Mourão
    Conceição Assunção Gonçalves França Lourenço Picanço Colaço Araújo Antônio Mônica Ângela Tânia Inês Ênio
    Côrtes Simões Camões Guimarães Magalhães Cauã Lívia Thaís Açucena Müller Schäfer O’Brien D’Ávila
    D’angelo Sant’Ana
""".split()  # noqa: SIM905
SIGNS = ("Nº 4", "1ª", "30°", "¿Vienes?", "¡Hola!", "¡HOLA!", "“Plan”", "9–10 h", "Ana\xa0Paz")


def lists():
    """Each word alone, which is the hardest case, then lists of any size."""
    for word in WORDS:
        yield from ([word], [word.upper()], [f"{word} Paz"])
    yield from ([sign] for sign in SIGNS)
    chance = random.Random(1252)
    for _ in range(1500):
        case = chance.choice([str, str, str.upper])
        names = [case(" ".join(chance.sample(WORDS, 2))) for _ in range(chance.choice([1, 1, 2, 3, 30]))]
        yield names + chance.sample(SIGNS, chance.choice([0, 0, 1]))


def read_back(names, encoding):
    data = "".join(f"{name};0990000001\r\n" for name in names).encode(encoding)
    return [row.cells[0] for row in delimited.read(data, looks_like_phone).rows()]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_windows_and_unicode_files_are_read_correctly(encoding):
    for names in lists():
        assert read_back(names, encoding) == names
