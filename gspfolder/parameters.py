"""The tuned numbers of training and prediction, by stage. docs/quality.md says how they are measured.

Those of `text`, of the filing policy and of the papers' methods are in their modules.
Modules read these when they run, so that benchmarks/ablation.py can change one at a time.
"""

from collections import namedtuple

# ---- When a folder is made
MIN_MESSAGES = 8  # the fewest messages for which a folder is made
MIN_DAYS = 3  # on which they are dated; also the days of mail after which a folder accepts a domain
FADING_DAYS = 270  # of silence, after which a cluster counts half
END_QUANTILE = 0.98  # of its dates, at which the silence begins; the very latest may be wrong
TRIES_PER_FOLDER = 6  # clusters that are tried for each folder that there is room for
STREAM_COHESION = 2.0  # the cohesion given to a stream when it competes with topics for a folder
NEVER_OPENED = 0.15  # advertising needs no folder if it is opened less often than this share of other mail
LAST_FOLDER_PRICE = 800  # messages times days that a conversation needs to take the last free folder
RETRAIN_SMALL, RETRAIN_LARGE = 50, 500  # a small or large account retrains at one unfiled message in so many

# ---- The sample that one training reads
UNLABELLED_SAMPLE = 4_500
NEWEST_SAMPLE = 500  # of unfiled mail, so that a new cluster shows however large the mailbox is
LABELLED_SAMPLE = 2_500
OWN_FOLDER_SAMPLE = 6_000
CORRECTION_SAMPLE = 3_000
CLUSTERED_LABELLED = 2_000  # labelled messages that are clustered along with the unlabelled ones
FIXED_K_SAMPLE = 7_000


# ---- Features
# One number for each block of features, in the order of vectorizer.Block.
BlockWeights = namedtuple("BlockWeights", "word phrase subject factoid participant sender domain list")


FILING_WEIGHTS = BlockWeights(1, 0.4, 0.35, 0.1, 0.6, 0.15, 0.1, 0.5)
CLUSTERING_WEIGHTS = BlockWeights(1, 0, 0.27, 0.05, 0.8, 0.16, 0.05, 0.5)  # topics show in words and people
DAMPING = BlockWeights(12, 0, 0, 3, 10, 4, 6, 0)  # a block much shorter than this is not scaled up to 1
RARITY = 0.3  # the power by which rare features count more than in plain IDF
SUBJECT_REPEATS = 2.0  # a subject word counts as this many words of the text
LONGEST_PHRASE = 3
MAX_FEATURES = 65_000
MAX_PHRASES = 40_000
SENTENCE_ITEMS = 16  # of a generalized subject
THREAD_SILENCE_DAYS = 30  # after which an equal subject no longer continues a thread

# ---- Machine or person: these add up, and above 0 a machine wrote the message
MACHINE_EVIDENCE = {
    "prior": -3.0,
    "unsubscribe header": 5.0,
    "list header": 4.0,
    "robot address": 5.0,
    "mailing service": 3.5,
    "generated": 2.5,
    "precedence": 3.0,
    "bounce address": 2.5,
    "role address": 1.5,
    "firm's name": 1.5,  # the display name is the domain's
    "personal name": -1.0,
    "personal address": -3.0,
    "mail client": -1.0,
    "reply": -2.0,
    "answered": -1.5,  # the owner has written to the sender
}
ROBOT_SENDER = 4.0  # the sender's mail as a whole looks like a machine's
FOOTER_EVIDENCE = 1.5
TRACKING_EVIDENCE = 1.5  # a tracking number
WORDING_EVIDENCE = 3.2  # wording, footer and tracking number count only if the headers are within this of 0
WORDING_NEUTRAL = -1.0  # the person score that adds nothing
MAX_IMPERSONAL = 2.9  # less than the prior, since people write formal mail too
MAX_IMPERSONAL_ABROAD = 4.4  # in other languages, whose role addresses are not known; needs the model
ROBOT_MESSAGES = 30  # without replies, before a sender counts as a robot
ROBOT_REPLIES = 0.03  # the share of replies in a robot's mail
ROBOT_REPETITION = 0.8  # the share of its subjects that repeat, which makes it one sooner
TAGGED_LIST_POSTERS = 4  # people who use a subject tag, before it counts as a list

# ---- Sections
OPENING_WORDS = 50  # of the text, that the wording is scored on
BOILERPLATE_SCORE = 0.4  # the logit from which a line is left out
FOOTER_WORDS = 12  # of boilerplate in a row, that end the text
SURE_LEAD = 4.0  # of one section's logit by the words, from which the language model is not asked
KIND_SCORES = (-1.7, -1.2, -1.2)  # the logit from which a notice is of each kind, in their order
SURE_KIND = 2.0  # the distance from it, by the words, from which the language model is not asked
ENCODED_WORDINGS = 12  # of one sender, that the language model reads in mail that is not urgent
VARIED_TEMPLATES = 20  # from one sender, with two messages each at most, that count as varied
SENDER_PRIOR = 0.3  # the share that the sender's other mail has in a template's section
ADVERTISER_PRIOR = 0.6  # the same between notices and broadcasts, if that mail is mostly broadcast
AGREEMENT = 0.3  # a stream's logits are multiplied by (distinct messages) ** AGREEMENT
SURE_SECTION = 0.66  # the stream's confidence from which unread mail is filed into a section
HARMLESS = 0.07  # the need below which a mailing is filed, though its section is in doubt
LOUDER = 1.5  # by which a message's action logit may exceed that of released mail, and still be like it

# ---- Streams
STREAM_ENTRIES = 12_000  # messages remembered in all
SENDER_ENTRIES = 120  # of one sender or list
WORDING_ENTRIES = 8  # with one generalized subject
TEMPLATE_PART = 0.1  # a GSP group falls into its subgroups if each has this share of its mail
TEMPLATE_EXPLAINED = 0.9  # and together they have this share
SAME_TEXT = 0.6  # the mean cosine of openings from which two templates are one stream
JOINT_SHARE = 0.6  # senders share a folder for one pattern only if none has more of its mail

# ---- Clustering people's mail
DIMENSIONS, MIN_DIMENSIONS = 210, 20  # of the latent space
MESSAGES_PER_DIMENSION = 4
SVD_ITERATIONS = 2  # of the randomized SVD
TIME_WEIGHT, TIME_SCALE = 0.3, 100  # mail is less alike by up to this share, as these days pass between it
SEED_COHESION = 0.7  # the mean cosine within a GSP group that starts as one cluster
THREAD_DAMPING = (
    0.2  # the power by which a long thread counts less than its messages; twice this in little mail
)
LOOSEST_CUT, TIGHTEST_CUT, CUTS = 0.11, 0.7, 22  # the similarities at which the dendrogram may be cut
MIN_COHESION = 0.016  # a branch's similarity times its words' cosine, from which it is a cluster
COHESION_FLOOR = 0.02  # added to the words' cosine
RELABELLINGS, RIDGE = 3, 4.0  # rounds of leave-one-out relabelling of k clusters, and its penalty

# ---- Existing folders and corrections
CLUSTER_MATCH = 0.6  # how typical of a folder a cluster must be to go there
MESSAGE_MATCH = 0.4  # and a message that is in one cluster with the folder's examples
MIN_CENTROID_SQUARE = 0.02  # a centroid's squared length counts as at least this, when it is scaled
ALIKE = 3  # moves that redirect people's mail, or keep mail in the inbox
ALIKE_COSINE = 0.25  # the mean cosine among corrections that are alike
ALIKE_COMPARED = 300  # corrections to one folder
COMMON_SHARE = 0.7  # a feature is common if over this share of the corrections has it
SHARED_MASS = 0.65  # of those features, that a redirected message has
DISTINCTIVE_MASS = 0.2  # of those features, that narrow a redirect to a part of a sender's mail
CORRECTION_WEIGHT = 2.0
ONE_ORIGIN = 0.8  # the share from which a folder is one sender's or list's

# ---- What a folder remembers of deleted mail
CENTROID_WEIGHT = 30  # the most messages that a remembered centroid counts as
ENOUGH_EXAMPLES = 40  # it stands in when under half of a folder's examples, or of these, are left
REMEMBERED_CORRECTIONS, CORRECTION_FEATURES = 9, 64

# ---- The classifiers
SVM_C = 0.3
SELECTED_FEATURES = 20_000  # by information gain
MIN_WEIGHTS, MAX_WEIGHTS, WEIGHTS_PER_EXAMPLE = 5_000, 400_000, 60  # that are stored, over all classes
EMPTY_ROW_COST = 20  # of the counter-example that stands for "none of these"
NO_FOLDER_WEIGHT = 0.5  # mail without a folder may yet belong to one
SMALL_FOLDER, MAX_LIFT = 30, 3  # below this size a folder's examples weigh more, up to this
MIN_SCORE = -0.45
MIN_MARGIN = 0.2  # over the next folder
CENTROID_FEATURES = 300
ATYPICAL_QUANTILE, ATYPICAL_LEEWAY = 0.05, 0.6  # new mail must be this share as typical as that quantile
NEAR_MISS = -0.5  # the margin above which a folder is worth naming, though the mail does not go there
CONFIDENCE_SLOPE = 3.0  # from the margin to a confidence, which is 0.5 at the threshold
RULE_MARGIN = 0.8  # of mail that follows its stream or thread

# ---- The owner's own folders
HALF_LIFE, OLDEST_WEIGHT = 0.2, 0.67  # of an example's weight; the half-life is a share of the history
HABIT_HALF_LIFE = 0.05  # of the second weights, which only recent mail trains
HISTORY_PADDING = 100  # added to the length of the history, so that a short one is all recent
OWN_HELD_OUT, OWN_PRECISION = 0.3, 0.96  # the margin is set to file this latest share so precisely
OWN_MARGINS = 0.6, 1.6  # the least and the most that it is set to
OWN_MIN_HISTORY, OWN_CAUTIOUS_MARGIN = 60, 1.2  # with fewer messages, this margin is used
OWN_HOPELESS = 0.7  # if no margin is precise enough, and the surer half is less precise, nothing is filed
OWN_MIN_SCORE = -0.1
OWN_C, OWN_LEAST_COST = 0.2, 200  # C is raised until it sums to this, or few examples would score too low

# ---- Names
NAME_SHARE = 0.55  # of a folder that its name is true of: over half, because the folder will grow
TEMPLATE_SHARE = 0.7  # the same for a machine's pattern, whose variants may say the opposite
NAME_PRECISION = 0.25  # of the mail that a name is true of, the share in its folder
NAME_SAMPLE, KEYWORD_SAMPLE = 100, 60  # subjects and texts that are read to name a folder
EVERYDAY_ZIPF = 4.0  # from which an ordinary word alone is no name: "list", "order", "capacity"
TOPIC_IN_SUBJECTS = 0.15  # the share of a folder's subjects that have a topic word
TOPIC_WEIGHT = 0.05  # and the least that share times its precision may be
PROPER_NAME_PRECISION = 0.5  # from which a proper name is a topic, though few subjects have it
TEXT_ONLY_WEIGHT = 0.25  # of a topic word that no subject has; its share of the subjects is added
PARTNER_IN_SUBJECTS = 0.25  # and its neighbour or partner in a name of two words
PERSON_SHARE = 2 / 3  # of a folder's mail, that the one or two people whom it is named after have sent
SHOWN_PATTERNS, SHOWN_PATTERN_SHARE = 3, 0.15
