"""Why a prediction leaves a message in the inbox, each as a clause for the owner."""

UNLIKE = "it is not like the mail in any folder"
UNSURE = "no one folder clearly fits it"
THREAD = "the rest of its thread has no folder"
FAILED = "gspfolder ran into an error while reading it"
TAKEN_BACK = "you moved mail like it back to the inbox"
CLOSED = "you removed the folder for mail like it"
# Machine mail with one of these reasons has its likeliest section as its folder, but stays while unread.
NO_SECTION = "no one section clearly fits it"
STRANGER = "the nearest folder holds only one sender's or list's mail, and this comes from elsewhere"
