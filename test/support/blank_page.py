"""A NiceGUI page with no server and no browser, in which a panel can be made."""

from contextlib import contextmanager

from nicegui import Client, ui


@contextmanager
def blank_page():
    client = Client(ui.page(""))
    try:
        with client:
            yield
    finally:
        client.delete()
