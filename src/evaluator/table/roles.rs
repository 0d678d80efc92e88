//! What the name of a column suggests, where no TOML file says what it is.

/// Besides these, a column may have one of the names that the manual fixes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// It says which row this is, or when and by whom it was made.
    Label,
    /// It tells the runs of one cell apart.
    Repeat,
    /// It says how far a run got, or is a gene.
    Progress,
    /// Something measured on a part of the data, such as `val_loss`.
    Score,
    /// As a rule something measured, though `memory` or `loss` can also be chosen.
    Outcome,
    /// A usual hyperparameter.
    Setting,
    Unknown,
}

const LABELS: &str = "index idx row level0 id uid uuid hash timestamp date datetime note notes \
    comment comments remark remarks description status host hostname user username pid nodeip \
    logdir commit";
/// With nothing or one of [`NUMBERINGS`] after them.
const THINGS: &str = "run trial job experiment exp sweep study row";
const NUMBERINGS: &str = "id name number no nr index idx dir tag";
const REPEATS: &str = "randomstate rep replicate replication repetition fold";
const PROGRESS: &str = "epoch globalstep trainingiteration state";
const SPLITS: &str = "val valid validation dev eval train training best final mean avg";
/// How the name of a measurement ends, before any of [`UNITS`].
const OUTCOMES: &str = "loss acc accuracy err error errorrate score f1 auc precision recall \
    perplexity ppl bleu mse mae r2 reward fitness latency throughput flops macs params parameters \
    time duration seconds secs minutes hours elapsed memory energy top1 top5 bestepoch";
const UNITS: &str = "s ms us sec kb mb gb k m g pct percent mean avg std sd total 1 5";
const SETTINGS: &str = "lr rate dropout decay wd momentum alpha beta beta1 beta2 gamma lambda eps \
    epsilon l1 l2 smoothing temperature ratio width depth units layers channels filters hidden";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

impl Role {
    /// `name` is in lower case.
    pub fn of(name: &str) -> Self {
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words);
        let (&[first, ..], &[.., last]) = (&words[..], &words[..]) else { return Self::Label };
        let whole = words.concat();
        let numbers = |thing| {
            whole.strip_prefix(thing).is_some_and(|it| it.is_empty() || is_among(it, NUMBERINGS))
        };
        let kept = words.iter().rposition(|word| !is_among(word, UNITS)).map_or(0, |at| at + 1);
        let bare = words[..kept].concat();
        if last == "seed" || whole == "randomseed" || is_among(&whole, REPEATS) {
            Self::Repeat
        } else if is_among(&whole, LABELS)
            || THINGS.split(' ').any(numbers)
            || is_among(first, "unnamed datetime")
            || words.len() > 1 && is_among(last, "at date timestamp")
        {
            Self::Label
        } else if is_among(&whole, PROGRESS) {
            Self::Progress
        } else if OUTCOMES.split(' ').any(|ending| bare.ends_with(ending)) {
            if is_among(first, SPLITS) { Self::Score } else { Self::Outcome }
        } else if words.iter().any(|word| is_among(word, SETTINGS)) {
            Self::Setting
        } else {
            Self::Unknown
        }
    }

    /// Whether such a column is neither a gene nor a metric.
    pub fn is_ignored(self) -> bool {
        matches!(self, Self::Label | Self::Repeat)
    }

    /// Whether such a column is a metric, unless its values say otherwise.
    pub fn is_measured(self) -> bool {
        matches!(self, Self::Score | Self::Outcome)
    }
}
