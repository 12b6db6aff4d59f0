import base64
import io

from PIL import Image

from abduce.tasks import make_task
from tests.programs.common import REVERSE, plan, run, source

GRIDS = make_task([([[1, 2]], [[2, 1]])], [[[3, 4]]])


def pictures(server):
    urls = [part["url"] for request in server.requests for part in request.parts("image_url")]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def test_a_picture_goes_beside_the_text_in_either_style(serve):
    server = serve("4,3")
    chosen = plan([source("image"), source("image", style="exact")])
    assert run(server, chosen, GRIDS, models=server.models(vision=True)).answers == [[[4, 3]]]
    sketchy, exact = pictures(server)
    assert sketchy.tobytes() != exact.tobytes()
    assert (0x3C, 0xC8, 0x3C) in [colour for _, colour in exact.convert("RGB").getcolors()]
    assert all("3,4" in request.text for request in server.requests)


def test_no_picture_goes_to_a_model_that_cannot_see_or_for_text(serve):
    server = serve("4,3")
    chosen = plan([source("image"), source("text")])
    assert "vision = true" in run(server, chosen, GRIDS).notes[0]
    run(server, chosen, REVERSE, models=server.models(vision=True))
    assert (len(server.requests), pictures(server)) == (2, [])
