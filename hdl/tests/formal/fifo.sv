// Properties of a Fifo of `DEPTH words, for all time and all users that keep its two rules.

always @* begin
    assume (!pop || valid);
    assume (!push || level < `DEPTH);
end

reg [7:0] pushed = 0, popped = 0;
reg was_holding = 0;
wire [7:0] held = pushed - popped;

// One word stands for all: the solver chooses its number and its value.
(* anyconst *) reg [7:0] number;
reg [`WIDTH-1:0] word = 0;
wire [7:0] ahead = number - popped;

// Only a hint at where the word waits, which is proved too and makes the proof an induction.
reg [`WIDTH*`DEPTH-1:0] places = 0;

always @(posedge clock) begin
    pushed <= clear ? 0 : pushed + push;
    popped <= clear ? 0 : popped + pop;
    was_holding <= !clear && held > pop;
    if (push && pushed == number) word <= back;
    if (push) places[pushed % `DEPTH * `WIDTH +: `WIDTH] <= back;
end

always @* begin
    assert (level == held && held <= `DEPTH);
    // A word is offered two cycles after its push at the latest, and none is made up.
    assert (valid == was_holding);
    if (valid) assert (held != 0);
    if (valid && popped == number) assert (front == word);
    if (ahead < held) assert (places[number % `DEPTH * `WIDTH +: `WIDTH] == word);
end
