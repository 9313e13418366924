"""spaCy's vocabulary keeps every word that it has met."""

# report: https://github.com/explosion/spaCy/issues/5083
# runtime: spacy
# cure: nlp.memory_zone()
import contextlib
import sys

import spacy

nlp = spacy.blank("xx")
for request in range(40):
    text = " ".join(f"tag{request}x{word}" * 6 for word in range(1200))
    with nlp.memory_zone() if "cured" in sys.argv else contextlib.nullcontext():
        len(nlp(text))  # cause
