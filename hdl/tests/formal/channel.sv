// AXI4's rules for a master, on a Channel with two readers and two writers. Nothing is assumed of
// the slave.

reg was_reset = 0;
reg ar_waits = 0, aw_waits = 0, w_waits = 0;
reg [71:0] ar, aw;
// All data bits pass through the same multiplexer, so the outer two stand for the 512.
`define ENDS(beat) {beat[511], beat[0]}
reg [2:0] w;
reg [1:0] beat_0, beat_1;
reg [1:0] was_open = 0, was_sent = 0;
// Beats of the burst so far, and how far the addresses are ahead of the data.
reg [7:0] beats = 0;
reg signed [2:0] lead = 0;

wire aw_moves = bus_awvalid && bus_awready, w_moves = bus_wvalid && bus_wready;

always @(posedge clock) begin
    was_reset <= reset;
    was_open <= {was_open[0], open};
    was_sent <= {writers_1_sent, writers_0_sent};
    ar_waits <= !reset && bus_arvalid && !bus_arready;
    aw_waits <= !reset && bus_awvalid && !bus_awready;
    w_waits <= !reset && bus_wvalid && !bus_wready;
    ar <= {bus_araddr, bus_arlen};
    aw <= {bus_awaddr, bus_awlen};
    w <= {`ENDS(bus_wdata), bus_wlast};
    beat_0 <= `ENDS(writers_0_beat);
    beat_1 <= `ENDS(writers_1_beat);
    if (w_moves) beats <= bus_wlast ? 0 : beats + 1;
    lead <= lead + {2'b0, aw_moves} - {2'b0, w_moves && bus_wlast};
    if (reset) {beats, lead} <= 0;
end

always @* begin
    // A writer shows each beat until it is sent.
    if (w_waits && !was_sent[0]) assume (`ENDS(writers_0_beat) == beat_0);
    if (w_waits && !was_sent[1]) assume (`ENDS(writers_1_beat) == beat_1);

    // What is offered stays, unchanged, until it is taken.
    if (ar_waits) assert (bus_arvalid && ar == {bus_araddr, bus_arlen});
    if (aw_waits) assert (bus_awvalid && aw == {bus_awaddr, bus_awlen});
    if (w_waits) assert (bus_wvalid && w == {`ENDS(bus_wdata), bus_wlast});
    if (was_reset) assert (!bus_arvalid && !bus_awvalid && !bus_wvalid);

    // Each write address has one burst of data, of the length that it states.
    if (bus_wvalid) assert (bus_wlast == (beats == bus_awlen));
    assert (lead >= -1 && lead <= 1);
    if (lead == 1) assert (bus_wvalid);
    if (lead == -1) assert (bus_awvalid);

    // Every beat on the bus is one client's, and a closed channel starts nothing.
    assert (writers_0_sent + writers_1_sent == {1'b0, w_moves});
    if (!was_open[1]) assert (bus_arvalid == ar_waits && bus_awvalid == aw_waits);
end
