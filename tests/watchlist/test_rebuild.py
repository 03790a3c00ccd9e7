import threading

import numpy as np
import pytest

from doorward.catalog import Catalog
from doorward.encoding.profile import load_profile
from doorward.errors import DoorwardError
from doorward.store.audit import Origin
from doorward.watchlist.rebuild import Rebuild, choose_profiles
from tests.support.people import photo


@pytest.fixture(scope="module")
def profile():
    return load_profile("classic", Catalog())


@pytest.fixture
def catalog(model_files):
    return Catalog(model_files)


def test_old_templates_serve_until_the_new_ones_are_whole(site, catalog):
    first = site.enrol("Subject 1", photo(1)).subject
    erased = site.enrol("Subject 3", photo(2, take=1)).subject
    neural, previous = choose_profiles("auto", site.store, catalog)
    assert (neural.name, previous.model_id) == ("neural", site.profile.model_id)

    rebuild, stopping, old = Rebuild(site.store, neural), threading.Event(), site.list.index
    stopping.set()
    assert not rebuild.switch(site.list, stopping)
    assert rebuild.describe(threading.Event())
    site.list.forget(erased.id, Origin("local"))
    late = site.enrol("Subject 2", photo(2)).subject
    assert site.list.index is old

    assert rebuild.switch(site.list, threading.Event())
    assert site.list.index.profile is neural
    assert [site.searched_for(each) for each in (first, late, erased)] == [True, True, False]
    assert site.store.templates.by_subject(site.profile.model_id) == {}
    assert site.enrol("Subject 1", photo(1, take=2)).photos_added == 1


def test_a_state_that_ran_neural_drops_to_classic_only_when_asked(site, catalog, tmp_path):
    site.enrol("Subject 1", photo(1))
    Rebuild(site.store, load_profile("neural", catalog)).switch(site.list, threading.Event())
    no_models = Catalog(tmp_path / "empty")
    with pytest.raises(DoorwardError, match="--profile classic"):
        choose_profiles("auto", site.store, no_models)
    wanted, previous = choose_profiles("classic", site.store, no_models)
    assert (wanted.name, previous) == ("classic", None)


def test_a_subject_whom_the_new_profile_cannot_describe_is_kept_and_counted(site, catalog):
    subject = site.enrol("Subject 1", photo(1)).subject
    neural = load_profile("neural", catalog)
    site.store.templates.add(neural.model_id, {subject.photos[0].id: np.empty(0)})
    Rebuild(site.store, neural).switch(site.list, threading.Event())
    site.list.update(subject.id, {"reason": "Still listed"}, Origin("local"))
    assert (site.list.index.faceless, site.searched_for(subject)) == ({subject.key}, False)

    site.enrol("Subject 1", photo(1, take=2))
    assert (site.list.index.faceless, site.searched_for(subject)) == (set(), True)
