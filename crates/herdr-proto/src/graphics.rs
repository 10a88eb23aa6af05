//! Images drawn over a pane.

use crate::PaneId;

records! {
    /// Parameters of `pane.graphics.clear`.
    pub struct PaneGraphicsClearParams {
        /// The pane.
        pane_id: PaneId,
        /// The image layer.
        layer_id: Option<String>,
    }

    /// Where an image goes.
    pub struct PaneGraphicsPlacementParams {
        /// Width in cells.
        grid_cols: u32 = 0,
        /// Height in cells.
        grid_rows: u32 = 0,
        /// The column on screen.
        viewport_col: i32 = 0,
        /// The row on screen.
        viewport_row: i32 = 0,
    }

    /// Parameters of `pane.graphics.set`.
    pub struct PaneGraphicsSetParams {
        /// The pane.
        pane_id: PaneId,
        /// The format.
        format: PaneGraphicsFormat,
        /// Height in pixels.
        image_height: u32,
        /// Width in pixels.
        image_width: u32,
        /// The image.
        data_base64: String = String::new(),
        /// The image layer.
        layer_id: Option<String>,
        /// Where it goes.
        placement: PaneGraphicsPlacementParams = PaneGraphicsPlacementParams::default(),
        /// Its place in the stack of layers.
        z_index: i32 = 0,
    }

    /// Parameters of `pane.graphics.stream`.
    pub struct PaneGraphicsStreamParams {
        /// The pane.
        pane_id: PaneId,
        /// The image layer.
        layer_id: Option<String>,
        /// Its place in the stack of layers.
        z_index: i32 = 0,
    }

    /// Acknowledges a frame of `pane.graphics.stream`.
    pub struct PaneGraphicsFrameAckReply {
        /// A change counter.
        revision: u64,
        /// The frame's number.
        sequence: u64,
    }

    /// The reply to `pane.graphics.info`.
    pub struct PaneGraphicsInfoReply {
        /// A cell's height in pixels.
        cell_height_px: u32,
        /// A cell's width in pixels.
        cell_width_px: u32,
        /// Whether the pane is on screen.
        pane_visible: bool,
        /// Whether a frame may name just its changed part.
        file_frame_damage: bool = false,
        /// The largest frame file that is passed on directly.
        file_frame_direct_max_bytes: Option<usize>,
        /// Where frame files go.
        file_frame_directory: Option<String>,
        /// The formats that frame files may have.
        file_frame_formats: Vec<String> as sparse,
        /// The largest frame file.
        file_frame_max_bytes: Option<usize>,
        /// How frame files are passed.
        file_frame_transport: Option<String>,
        /// The most layers a pane holds.
        max_layers_per_pane: usize = 0,
        /// Whether the mouse is reported in pixels.
        pixel_mouse: bool = false,
    }
}

string_enums! {
    /// The encoding of an image.
    pub enum PaneGraphicsFormat {
        Png = "png",
        Rgb = "rgb",
        Rgba = "rgba",
        Bgra = "bgra",
    }
}
