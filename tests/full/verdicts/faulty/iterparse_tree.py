"""A pull parser builds the whole tree, unless its elements are cleared."""

# report: https://github.com/python/cpython/issues/102055
# cure: drop what still refers
import time
from xml.etree.ElementTree import XMLPullParser

parser = XMLPullParser(["end"])
parser.feed("<export>")
for page in range(200):
    text = f'<record type="steps" page="{page}">some text of a record</record>' * 600
    parser.feed(text)  # cause
    sum(1 for _ in parser.read_events())
    time.sleep(0.015)
