from django.http import HttpResponse
from django.shortcuts import render

from conversations.panel.access import PanelRequest, panel_view


@panel_view()
def inbox(request: PanelRequest) -> HttpResponse:
    return render(request, "panel/base.html")
