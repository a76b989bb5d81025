// An AXI4 slave in front of the test bench's memory. It stalls at random, and checks each burst.
module ilufab_tb_port #(parameter SEED = 1) (
    input  wire         clock,
    input  wire         ARVALID,
    output reg          ARREADY = 0,
    input  wire [63:0]  ARADDR,
    input  wire [7:0]   ARLEN,
    output reg          RVALID = 0,
    input  wire         RREADY,
    output reg  [511:0] RDATA = 0,
    output reg          RLAST = 0,
    output wire [1:0]   RRESP,
    input  wire         AWVALID,
    output reg          AWREADY = 0,
    input  wire [63:0]  AWADDR,
    input  wire [7:0]   AWLEN,
    input  wire         WVALID,
    output reg          WREADY = 0,
    input  wire [511:0] WDATA,
    input  wire         WLAST,
    output reg          BVALID = 0,
    input  wire         BREADY,
    output wire [1:0]   BRESP
);
    integer seed = SEED;
    // The next beat of the burst under way, and how many are left.
    integer read_beat, reads = 0, write_beat, writes = 0;

    assign RRESP = 0;
    assign BRESP = 0;

    task accept(input [63:0] address, input [7:0] length, output integer beat, output integer beats);
        begin
            beat = address / 64;
            beats = length + 1;
            if (address % 64 !== 0 || beat % 64 + beats > 64 || address / 64 + beats > ilufab_tb.BEATS)
                $fatal(1, "FAIL: %m: a burst of %0d beats at %h", beats, address);
        end
    endtask

    always @(posedge clock) begin
        if (ARVALID && ARREADY) accept(ARADDR, ARLEN, read_beat, reads);
        if (!RVALID || RREADY) begin
            RVALID <= 0;
            if (reads > 0 && $random(seed) % 4 != 0) begin
                {RVALID, RLAST, RDATA} <= {1'b1, reads == 1, ilufab_tb.memory[read_beat]};
                read_beat = read_beat + 1;
                reads = reads - 1;
            end
        end
        ARREADY <= reads == 0 && $random(seed) % 4 != 0;

        if (AWVALID && AWREADY) accept(AWADDR, AWLEN, write_beat, writes);
        if (BREADY) BVALID <= 0;
        if (WVALID && WREADY) begin
            if (WLAST !== (writes == 1)) $fatal(1, "FAIL: %m: WLAST with %0d beats left", writes);
            ilufab_tb.memory[write_beat] <= WDATA;
            write_beat = write_beat + 1;
            writes = writes - 1;
            if (WLAST) BVALID <= 1;
        end
        AWREADY <= writes == 0 && !BVALID && $random(seed) % 4 != 0;
        WREADY <= writes > 0 && $random(seed) % 4 != 0;
    end
endmodule
