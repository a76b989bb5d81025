// AXI4-Lite's rules for a slave, on the control registers. Nothing is assumed of the master.

reg was_reset = 0;
reg r_waits = 0, b_waits = 0;
reg [33:0] r;
reg [1:0] b;
// Requests that were taken and have no response yet, and for how long a response has been due.
reg [2:0] reads = 0, addresses = 0, data = 0;
reg [2:0] r_late = 0, b_late = 0;

wire r_moves = bus_rvalid && bus_rready, b_moves = bus_bvalid && bus_bready;

always @(posedge clock) begin
    was_reset <= reset;
    r_waits <= !reset && bus_rvalid && !bus_rready;
    b_waits <= !reset && bus_bvalid && !bus_bready;
    r <= {bus_rdata, bus_rresp};
    b <= bus_bresp;
    reads <= reads + (bus_arvalid && bus_arready) - r_moves;
    addresses <= addresses + (bus_awvalid && bus_awready) - b_moves;
    data <= data + (bus_wvalid && bus_wready) - b_moves;
    r_late <= reads != 0 && !bus_rvalid ? r_late + 1 : 0;
    b_late <= addresses != 0 && data != 0 && !bus_bvalid ? b_late + 1 : 0;
    if (reset) {reads, addresses, data, r_late, b_late} <= 0;
end

always @* begin
    // A response stays, unchanged, until it is taken.
    if (r_waits) assert (bus_rvalid && r == {bus_rdata, bus_rresp});
    if (b_waits) assert (bus_bvalid && b == bus_bresp);
    if (was_reset) assert (!bus_rvalid && !bus_bvalid);

    // Each request gets one response: none early, and none more than a cycle late.
    if (bus_rvalid) assert (reads != 0);
    if (bus_bvalid) assert (addresses != 0 && data != 0);
    assert (reads <= 1 && addresses <= 2 && data <= 2);
    assert (r_late <= 1 && b_late <= 1);
end
