"""What a worker imports to draw a stored net, without the cost of loading FastAPI."""

import satplan
from satplan.model.source import Source
from satplan.render.pictures.formats import Chart, Format


def drawn(net: str, kind: Format, chart: Chart) -> str:
    return satplan.load_net(Source("net", net)).render(kind, chart)
