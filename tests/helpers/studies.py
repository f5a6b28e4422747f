"""Watching a study at work."""

from nrpd_utils.study import training


def watch_training(monkeypatch):
    """Return a list that gets the name of each run whose generator is trained from now on."""
    names = []
    train = training.train

    def watched(*given, label, **named):
        names.append(label)
        return train(*given, label=label, **named)

    monkeypatch.setattr(training, "train", watched)
    return names
