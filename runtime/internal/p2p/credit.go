package p2p

import "example.com/osubench/runtime/internal/wire"

// Credit bounds the memory of messages that arrive before their receives. A
// sender pays for each eager message, and is repaid when it is matched. Without
// credit it sends only an offer and keeps the data. So nothing waits for credit,
// and a receive for a later message still finds it.
const (
	creditPerRank = 32 << 20
	minCredit     = 2 * eagerMax
	// creditSteps is in how many parts a peer's credit is returned.
	creditSteps = 16
	// messageCost is about what a queued message takes beside its data.
	messageCost = 176
)

func creditPerPeer(ranks int) int64 { return int64(max(minCredit, creditPerRank/max(1, ranks-1))) }

// credit holds running totals for both directions.
type credit struct {
	spent, granted, limit int64 // as a sender
	freed, due            int64 // as a receiver, which publishes freed when it reaches due
}

func price(size int) int64 { return int64(size + messageCost) }

func (c *credit) covers(size int) bool { return c.spent+price(size) <= c.limit }

func (c *credit) spend(size int) { c.spent += price(size) }

// pay spends the credit for an eager message, or reports that there is none.
func (e *Engine) pay(p *peer, size int) bool {
	if !p.credit.covers(size) {
		if !p.remote() {
			p.credit.granted = p.out.Credit()
		}
		if p.credit.limit = p.credit.granted + e.budget; !p.credit.covers(size) {
			p.tally.outOfCredit(e.budget / price(size))
			return false
		}
	}
	p.credit.spend(size)
	return true
}

func (e *Engine) returnCredit(p *peer, size int) {
	if p.credit.freed += price(size); p.credit.freed >= p.credit.due {
		e.publishCredit(p)
	}
}

func (e *Engine) publishCredit(p *peer) {
	if p.credit.due = p.credit.freed + e.budget/creditSteps; p.remote() {
		e.reply(p, wire.Credit, 0, int(p.credit.freed), wire.Span{})
	} else {
		p.in.ReturnCredit(p.credit.freed)
	}
}
