"""Which threshold holds, given the rate that was asked for and any stored calibration."""

from numbers import Real

from occluface.errors import GalleryError
from occluface.gallery.faces import METHOD
from occluface.gallery.store import StoredCalibration
from occluface.methods.threshold import LOWEST_CHECKED_RATE, default_threshold

DEFAULT_RATE = 0.01


def checked_rate(rate: object) -> float | None:
    if rate is None:
        return None
    if not isinstance(rate, Real) or not 0 < float(rate) <= 0.5:
        raise ValueError(
            f"false_accept_rate is a share above 0 and at most 0.5, such as 0.01 for 1%; "
            f"got {rate!r}"
        )
    return float(rate)


def rate_in_force(rate: float | None, calibration: StoredCalibration | None) -> float:
    """The rate that was asked for, or else the calibration's, or else the default."""
    if rate is not None:
        return rate
    return DEFAULT_RATE if calibration is None else calibration.false_accept_rate


def unit(rate: float, people: int) -> float:
    """What a calibration's factors multiply. It carries the rule for how thresholds grow."""
    return default_threshold(max(rate, LOWEST_CHECKED_RATE), max(people, 1))


def threshold(
    rate: float | None, calibration: StoredCalibration | None, people: int | None
) -> float:
    """The threshold for a search among `people`, or for one claim if that is None."""
    rate = rate_in_force(rate, calibration)
    size = people or 1
    # Scores of another method are on another scale: only the rate of its calibration still holds.
    if calibration is None or calibration.method != METHOD:
        if rate < LOWEST_CHECKED_RATE:
            raise _unchecked(rate, "" if calibration is None else "by this release")
        return unit(rate, size)

    measured = calibration.false_accept_rate
    if people is None:
        factor = calibration.verify_factor
        calibrated = factor * unit(measured, 1)
    else:
        # Nothing was measured on fewer people, so removing some does not lower the threshold.
        factor = calibration.identify_factor
        calibrated = factor * max(unit(measured, size), unit(measured, calibration.people))
    if rate == measured or measured < rate < LOWEST_CHECKED_RATE:
        return calibrated
    if rate < LOWEST_CHECKED_RATE:
        raise _unchecked(rate, "for so low a rate")
    # At another rate, the calibration can show that the default is too low, but not too high.
    default = max(factor, 1) * unit(rate, size)
    return min(default, calibrated) if rate > measured else max(default, calibrated)


def _unchecked(rate: float, detail: str) -> GalleryError:
    return GalleryError(
        f"the default thresholds have been checked down to a false accept rate of "
        f"{LOWEST_CHECKED_RATE:g}, and this gallery has not been calibrated {detail}".rstrip()
        + f"; to use {rate:g}, calibrate it at that rate"
    )
