"""Dialogues in which a reply names its post's topic, with a metric that knows this and one that only counts words."""

from tempfile import mkdtemp

from cueword.corpus.held_out import HeldOut
from cueword.evaluation.metric import Metric
from cueword.evaluation.outcome import evaluate
from cueword.evaluation.runs import Evaluation, Run
from cueword.evaluation.scores import ScoreStore
from cueword.evaluation.significance import SignificanceSettings
from cueword.text.segmenter import SegmentSettings, save_segmenter

REPLIES = ("i like {} a lot", "i like {} as well", "is {} any good")
TRAINING = ["me too"] * 3 + [f"i saw thing{number}" for number in range(50)]


class Sense(Metric):
    name, label, description, better = "sense", "Sense", "Whether it is one of the right replies.", "higher"
    reads_references = False

    def score(self, example):
        return example.response in [reply.format(example.post.split()[-1]) for reply in REPLIES]


class Overlap(Metric):
    name, label, description, better = "overlap", "Overlap", "Words that a reference has too.", "higher"

    def score(self, example):
        return len(set(example.response.split()) & set(" ".join(example.references).split()))


def dialogues(posts, several=None):
    """The first `several` posts have three references, and the rest one."""
    topics = [f"topic{number}" for number in range(posts)]
    counts = [3 if several is None or row < several else 1 for row in range(posts)]
    references = [[reply.format(topic) for reply in REPLIES[:n]] for topic, n in zip(topics, counts, strict=True)]
    return HeldOut(topics, [[]] * posts, [f"i like a lot as well any {topic}" for topic in topics], references)


def evaluation_of(folder, test, systems=None, measures=None):
    save_segmenter(SegmentSettings("characters"), folder, folder / "segmenter")
    outputs = {Run(name): {"response": responses} for name, responses in (systems or {}).items()}
    return Evaluation(folder, "test", test, outputs, measures or {})


def outcome_of(folder, test, systems, metrics, training=TRAINING, measures=None):
    """The first system is the baseline."""
    evaluation = evaluation_of(folder, test, systems, measures)
    store = ScoreStore(folder / mkdtemp(dir=folder), evaluation, metrics, training)
    settings = SignificanceSettings(next(iter(systems)), resamples=1000)
    return evaluate(evaluation, {metric.name: metric for metric in metrics}, store, settings)
