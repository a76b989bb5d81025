    localparam MOST_CYCLES = 100000;

    reg [511:0] memory [0:BEATS-1];
    // Words in the register map, and words in memory: each an address and a value.
    reg [63:0] arguments [0:ARGUMENTS-1];
    reg [127:0] expected [0:EXPECTED-1];

    reg clock = 0, reset = 1;
    reg ARVALID = 0, AWVALID = 0, WVALID = 0;
    reg [11:0] ARADDR = 0, AWADDR = 0;
    reg [31:0] WDATA = 0, status = 0;
    wire ARREADY, AWREADY, WREADY, RVALID, BVALID;
    wire [31:0] RDATA;

    integer cycles = 0, i, wrong = 0;
    reg [63:0] address, value, found;

    always #2 clock = !clock;
    always @(posedge clock) begin
        cycles <= cycles + 1;
        if (cycles > MOST_CYCLES) $fatal(1, "FAIL: not done after %0d cycles", MOST_CYCLES);
    end

    task write_register(input [31:0] offset, input [31:0] data);
        begin
            {AWVALID, WVALID, AWADDR, WDATA} <= {2'b11, offset[11:0], data};
            @(posedge clock);
            while (!BVALID) begin
                if (AWREADY) AWVALID <= 0;
                if (WREADY) WVALID <= 0;
                @(posedge clock);
            end
        end
    endtask

    task read_register(input [31:0] offset, output [31:0] data);
        begin
            {ARVALID, ARADDR} <= {1'b1, offset[11:0]};
            @(posedge clock);
            while (!RVALID) begin
                if (ARREADY) ARVALID <= 0;
                @(posedge clock);
            end
            data = RDATA;
        end
    endtask

    initial begin
        for (i = 0; i < BEATS; i = i + 1) memory[i] = 0;
        $readmemh("tb/memory.hex", memory);
        $readmemh("tb/arguments.hex", arguments);
        $readmemh("tb/expected.hex", expected);
        if (^{arguments[ARGUMENTS-1], expected[EXPECTED-1]} === 1'bx)
            $fatal(1, "FAIL: no vectors; run from the folder that holds tb/");
        repeat (16) @(posedge clock);
        reset <= 0;
        repeat (4) @(posedge clock);

        for (i = 0; i < ARGUMENTS; i = i + 1) write_register(arguments[i][63:32], arguments[i][31:0]);
        write_register(CONTROL, START);
        while ((status & DONE) !== DONE) read_register(CONTROL, status);

        for (i = 0; i < EXPECTED; i = i + 1) begin
            {address, value} = expected[i];
            found = memory[address / 64] >> 8 * (address % 64);
            if (found !== value) begin
                wrong = wrong + 1;
                $display("at %h: found %h, expected %h", address, found, value);
            end
        end
        if (wrong != 0) $fatal(1, "FAIL: %0d of %0d words are wrong", wrong, EXPECTED);
        $display("PASS: %0d words are right after %0d cycles", EXPECTED, cycles);
        $finish;
    end
