import numpy as np
import pytest

from causym.scm.random_models import random_model
from causym.scm.written import written_model


def test_counterfactuals_are_dowhys_own():
    gcm = pytest.importorskip("dowhy.gcm", reason="needs the extra 'dowhy'")
    from causym.bench.dowhy_adapter import DoWhyModel

    truth = written_model(random_model(1, 5))
    table, cause = truth.sample(200), min(truth.graph.arrows)[0]
    model = DoWhyModel(table, truth.graph)
    theirs = gcm.counterfactual_samples(model._model, {cause: lambda old: old + 1}, observed_data=table)
    ours = model.counterfactual(table, {cause: lambda old: old + 1})
    assert ours.to_numpy() == pytest.approx(theirs[table.columns].to_numpy())
    assert np.count_nonzero(~np.isclose(ours, table).all(axis=0)) > 1
