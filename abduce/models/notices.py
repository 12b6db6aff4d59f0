"""What a run says about its models as it goes. The command line prints this log."""

import logging

from abduce.models.profile import Profile

log = logging.getLogger("abduce.models")


def announce(profile: Profile) -> None:
    """Which model may be called, where, and from which file."""
    endpoint, model = profile.endpoint, profile.config.model
    which = model if profile.name == model else f"{profile.name} ({model})"
    where = endpoint.address + (f" (${endpoint.url_variable})" if endpoint.url_variable else "")
    where += ", in batches" if profile.is_batched else ""
    source = f"from {profile.source}" if profile.source else "not from a config file"
    log.info("Model: %s at %s, %s", which, where, source)
