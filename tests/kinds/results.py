"""Looking results up in a view, or in a list of them."""


def matching(results, **key):
    return [r for r in results if all(getattr(r.key, k) == v for k, v in key.items())]


def only(results, **key):
    """The one result with these parts in its key."""
    (found,) = matching(results, **key)
    return found


def entry(view, statistic, **key):
    (found,) = entries(view, statistic, **key)
    return found


def entries(view, statistic, **key):
    return matching((each.entry for each in view.entries.values()), statistic=statistic, **key)


def codes(view):
    return {warning.code for warning in view.results.warnings}
