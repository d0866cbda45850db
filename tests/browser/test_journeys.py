import pytest

from tests.browser.journeys import JOURNEYS


@pytest.mark.parametrize("journey", JOURNEYS)
def test_journey(journey, start_lab, scratch):
    journey(start_lab, scratch)
