from itertools import islice

from accord.memory.observations import Observation
from accord.projections.models.encoder import load_encoder
from accord.projections.search.filters import Filters
from accord.projections.search.index import Index
from accord.settings import Settings
from tests.helpers import at


def note(position, text="note", **fields):
    moment = at(seconds=position)
    defaults = {"id": f"o{position}", "agent": "a", "observed_at": moment, "recorded_at": moment}
    return Observation(position=position, text=text, **defaults | fields)


def indexed(*notes, embedded=True):
    """An index of texts, or of (text, fields), with real vectors. Positions have gaps."""
    pairs = [(each, {}) if isinstance(each, str) else each for each in notes]
    observations = [note(3 * number, text, **fields) for number, (text, fields) in enumerate(pairs, 1)]
    index = Index()
    index.add(observations)
    if embedded:
        vectors = load_encoder().encode([seen.text for seen in observations])
        index.set_vectors({seen.position: matrix for seen, matrix in zip(observations, vectors, strict=True)})
    return index


def found(index, query, k=10, ended=(), **filters):
    vector = load_encoder().encode_query(query)
    ranking = index.rank(query, vector, Filters(**filters), signals=Settings().signals)
    while frontier := ranking.links.frontier:
        ranking.links.hop(without=[position for position in frontier if index[position].text in ended])
    return [index[position].text for position, _ in islice(ranking, k)]
