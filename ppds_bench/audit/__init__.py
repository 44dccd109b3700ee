"""Membership games on made-up records, which give a lower bound on a method's ε.

`dataset=` gives only the size, shape and classes that the method plans for. The games use the
product's own mechanisms, noise and accountant. An attack is fitted and chosen on other runs than
those that are counted. The chance of a false alarm is divided beforehand: half for `mechanisms` and
equal parts for the rest, or equal parts among the games from outside or from files.

From outside, a random forest learns from the samples of trial fits to spot the target. The game
`images` sees no labels, `labels` sees no images, and a table has one game, `rows`. `file_games` has
the games from files, and `bounds` the statistics.

The bound assumes the claimed shape of curve: that of Gaussian noise or, where a method samples, one
of those in `curves`. A method without a `dp` guarantee claims no curve, and its bound assumes none.

Each way in which the fits are cut leaves something untested. A cut plan gets the noise that makes
it cost the same ε.

- The data is two or three 4 × 4 images, if the method takes those, or as many rows of three
  columns. Bugs that need large or particular data go unseen.
- Networks and batches are those of the `smoke` profile, apart from settings that the user changes.
- Training takes 3 steps, or 60 from outside, spread from the first to the last.
- `releases`, `generator` and `mechanisms` make few uses of each release, and each reads every
  record, so they do not test sampling.
- `sampling` makes at most 64 calls. A release that is longer, or seldom reads the target, gets a
  rate of at least 0.1, which hides an error that arises only at lower rates.
- `canaries` makes at most 20,000 uses of each release.
- Fits run on the CPU, without checkpoints.

The games have further limits:

- At a small ε, only those without sampling come near the claim. A small error in a rate is left to
  the accountant's tests.
- `canaries` is weak against GS-WGAN and DP-Sinkhorn, whatever its ceiling, because the canaries
  share one clipped answer.
- `mechanisms` asks an `adaptive` release for marginals alone. Selections are played in `releases`,
  and tests/privacy holds their exact trade-off against the claim.
- `releases` is sharp only if the target reaches the clipping norm, which a GAN's gradient often
  does not.

tests/audit plants bugs and requires that each is caught: no noise, a quarter of the noise, no
clipping, one seed for all fits, repeated noise, exact class counts, a calibration that forgets the
number of uses, and a tenfold error in a sampling rate. It also takes out the safeguard behind each
game from files, holds the bounds to known values, and requires that sound mechanisms are accused no
more often than the confidence allows.
"""
