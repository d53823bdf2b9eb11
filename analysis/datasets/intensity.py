"""Choosing one rule for a data set's values, and fitting later images to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from analysis.errors import InputError
from analysis.settings import DataSettings
from flimcore import Array
from flimcore.preprocessing import Preprocessing

_TWELVE_BITS = 4095


@dataclass(frozen=True)
class Profile:
    """How one image is stored. Channels that are all equal count as one: grey saved as RGB."""

    source: str
    storage: str
    low: float
    high: float
    channels: int


def profile_of(pixels: Array, source: object) -> Profile:
    """Describe an image's stored pixels."""
    varied = any((pixels[..., 0] != pixels[..., c]).any() for c in range(1, pixels.shape[2]))
    low, high = float(pixels.min()), float(pixels.max())
    return Profile(str(source), pixels.dtype.name, low, high, pixels.shape[2] if varied else 1)


def choose_preprocessing(profiles: Sequence[Profile], settings: DataSettings) -> Preprocessing:
    """Return the rule that prepares all of some images alike."""
    fullest = max(profiles, key=lambda profile: profile.channels)
    for each in profiles:
        if each.channels not in (1, fullest.channels):
            raise InputError(
                f"{each.source} has {each.channels} channels, but {fullest.source} has "
                f"{fullest.channels}. Save all images with the same channels."
            )
    channels = settings.channels or tuple(range(fullest.channels))
    if max(channels) >= fullest.channels:
        raise InputError(
            f"The setting channels asks for channel {max(channels)}, but images such as "
            f"{fullest.source} have {fullest.channels}, counted from 0."
        )
    storages = sorted({profile.storage for profile in profiles})
    ranges = {each: _range([p for p in profiles if p.storage == each]) for each in storages}
    lab = settings.lab and channels == (0, 1, 2) and fullest.channels == 3
    dimmest = min(_peak(profile, ranges) for profile in profiles)
    some_grey = any(profile.channels == 1 for profile in profiles)
    return Preprocessing(
        ranges, channels, lab, settings.intensity, fullest.channels, dimmest, some_grey
    )


def rule_for(pixels: Array, rule: Preprocessing, source: object) -> Preprocessing:
    """Return a rule for a new image, which may be stored at another depth than the rule's own."""
    own = profile_of(pixels, source)
    # A colour file may well be all grey, such as a black frame.
    if own.channels != rule.stored_channels and (
        own.channels > 1 or not (rule.some_grey or pixels.shape[2] > 1)
    ):
        kinds = {1: "is grey", 3: "is in colour"}
        found, known = (
            kinds.get(n, f"has {n} channels") for n in (own.channels, rule.stored_channels)
        )
        raise InputError(f"{source} {found}, but each training image {known}. Save it as they are.")
    if own.storage in rule.ranges:
        if rule.intensity == "tissue-median" or not _on_another_scale(own, rule):
            return rule
    # Depths convert only where both sides plainly run from black to white.
    elif all(name.startswith("uint") or ends == (0, 1) for name, ends in rule.ranges.items()) and (
        full := _full_scale(own)
    ):
        return replace(rule, ranges={own.storage: (0.0, full)})
    known = " or ".join(f"{name} from {a:g} to {b:g}" for name, (a, b) in rule.ranges.items())
    raise InputError(
        f"{source} is stored as {own.storage} from {own.low:g} to {own.high:g}, but the training "
        f"images as {known}. Save it as they are."
    )


def _peak(profile: Profile, ranges: dict[str, tuple[float, float]]) -> float:
    low, high = ranges[profile.storage]
    return (profile.high - low) / (high - low)


def _on_another_scale(own: Profile, rule: Preprocessing) -> bool:
    """Tell far too bright an image, or a far too dim one that fits 12 bits or 0 to 1."""
    peak, smaller = _peak(own, rule.ranges), {"uint16": _TWELVE_BITS, "float32": 1}
    fits = 0 <= own.low < own.high <= smaller.get(own.storage, 0) < rule.ranges[own.storage][1] / 8
    return peak > 8 or (fits and peak < rule.dimmest_peak / 8)


def _full_scale(profile: Profile) -> float:
    """Return the value of white where the storage leaves no doubt, or else 0."""
    if profile.storage == "float32":
        return float(profile.low >= 0 and profile.high <= 1)
    return {"uint8": 255, "uint16": 65535 * (profile.high > _TWELVE_BITS)}.get(profile.storage, 0)


def _range(profiles: list[Profile]) -> tuple[float, float]:
    """Return the values that become 0 and 1, for the images of one storage type.

    Unsigned integers span the fewest bits, of 8, 10, 12 …, that hold their largest value, so
    that 12-bit data in a 16-bit file fills the range. Others span their values, and 0 to 1.
    """
    low, high = min(each.low for each in profiles), max(each.high for each in profiles)
    if profiles[0].storage.startswith("uint"):
        bits = max(8, int(high).bit_length())
        return 0.0, 2.0 ** (bits + bits % 2) - 1
    low = min(low, 0.0)
    return low, (1.0 if low == 0 and 0.1 < high <= 1 else high) if high > low else low + 1
