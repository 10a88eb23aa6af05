//! Scrolling, selecting and searching a pane's text; from protocol 22.

use crate::PaneId;

records! {
    /// A cell in a pane's text.
    pub struct PaneTextPoint {
        /// The column.
        col: u16,
        /// The row.
        row: u32,
    }

    /// A stretch of a pane's text.
    pub struct PaneTextRange {
        /// Where it ends.
        end: PaneTextPoint,
        /// Where it starts.
        start: PaneTextPoint,
    }

    /// Parameters of `pane.copy_motion`.
    pub struct PaneCopyMotionParams {
        /// The pane.
        pane_id: PaneId,
        /// The cursor's position.
        cursor: PaneTextPoint,
        /// The move.
        motion: PaneCopyMotion,
        /// The version of the text that positions refer to.
        content_revision: Option<u64>,
    }

    /// Parameters of `pane.copy_search`.
    pub struct PaneCopySearchParams {
        /// The pane.
        pane_id: PaneId,
        /// The version of the text that positions refer to.
        content_revision: u64,
        /// The cursor's position.
        cursor: PaneTextPoint,
        /// The direction.
        direction: PaneCopySearchDirection,
        /// The text to find.
        query: String,
        /// The last match.
        previous: Option<PaneTextRange>,
    }

    /// Parameters of `pane.link.activate`.
    pub struct PaneLinkActivateParams {
        /// The pane.
        pane_id: PaneId,
        /// The column.
        col: u16,
        /// The row on screen.
        viewport_row: u16,
        /// The version of the text that positions refer to.
        content_revision: Option<u64>,
        /// Rows scrolled back.
        offset_from_bottom: Option<u64>,
    }

    /// Parameters of `pane.scroll`.
    pub struct PaneScrollParams {
        /// The pane.
        pane_id: PaneId,
        /// Rows scrolled back.
        offset_from_bottom: u64,
    }

    /// Parameters of `pane.selection.read`.
    pub struct PaneSelectionReadParams {
        /// The pane.
        pane_id: PaneId,
        /// Where the selection began.
        anchor: PaneTextPoint,
        /// The cursor's position.
        cursor: PaneTextPoint,
        /// The version of the text that positions refer to.
        content_revision: Option<u64>,
    }

    /// The reply to `pane.selection.read`.
    pub struct PaneSelectionReply {
        /// The pane.
        pane_id: PaneId,
        /// The text.
        text: String,
    }

    /// The reply to `pane.copy_motion`.
    pub struct PaneCopyMotionReply {
        /// The pane.
        pane_id: PaneId,
        /// The version of the text that positions refer to.
        content_revision: u64,
        /// The cursor's position.
        cursor: PaneTextPoint,
    }

    /// The reply to `pane.copy_search`.
    pub struct PaneCopySearchReply {
        /// The pane.
        pane_id: PaneId,
        /// The version of the text that positions refer to.
        content_revision: u64,
        /// The matches returned.
        matches: Vec<PaneTextRange>,
        /// How many there are in all.
        total: u64,
        /// The selected match's index in `matches`.
        current: Option<u32>,
        /// The selected match's index among all.
        current_global: Option<u64>,
    }

    /// The reply to `pane.link.activate`.
    pub struct PaneLinkActivatedReply {
        /// Whether something took the link.
        handled: bool,
        /// The link.
        url: Option<String>,
    }
}

string_enums! {
    /// A move of the copy cursor.
    pub enum PaneCopyMotion {
        LineEnd = "line_end",
        FirstNonBlank = "first_non_blank",
        NextWordStart = "next_word_start",
        PreviousWordStart = "previous_word_start",
        NextWordEnd = "next_word_end",
        NextBigWordStart = "next_big_word_start",
        PreviousBigWordStart = "previous_big_word_start",
        NextBigWordEnd = "next_big_word_end",
        PreviousParagraph = "previous_paragraph",
        NextParagraph = "next_paragraph",
    }

    /// Which way a search runs.
    pub enum PaneCopySearchDirection {
        Forward = "forward",
        Backward = "backward",
    }
}
