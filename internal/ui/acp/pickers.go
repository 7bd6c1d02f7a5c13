package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

// pickers returns the session's choices of mode, model and thinking. An editor
// that draws these leaves the older list of modes aside.
func (s *session) pickers() []sdk.SessionConfigOption {
	categories := map[string]sdk.SessionConfigOptionCategory{
		"mode": sdk.SessionConfigOptionCategoryMode, "model": sdk.SessionConfigOptionCategoryModel, "thinking": sdk.SessionConfigOptionCategoryThoughtLevel,
	}
	all := []sdk.SessionConfigOption{}
	for _, choice := range s.app.Choices() {
		var values sdk.SessionConfigSelectOptionsUngrouped
		picker := &sdk.SessionConfigOptionSelect{
			Type: "select", Id: sdk.SessionConfigId(choice.Name), Name: choice.Title,
			Category: new(categories[choice.Name]), Options: sdk.SessionConfigSelectOptions{Ungrouped: &values},
		}
		for _, option := range choice.Options {
			value := sdk.SessionConfigSelectOption{Name: option.Value, Value: sdk.SessionConfigValueId(option.Value)}
			if option.Description != "" {
				value.Description = &option.Description
			}
			if option.Current {
				picker.CurrentValue = value.Value
			}
			values = append(values, value)
		}
		all = append(all, sdk.SessionConfigOption{Select: picker})
	}
	return all
}

func (s *server) SetSessionConfigOption(ctx context.Context, req sdk.SetSessionConfigOptionRequest) (none sdk.SetSessionConfigOptionResponse, _ error) {
	if req.ValueId == nil {
		return none, sdk.NewRequestError(codeInvalidParams, "each option takes one of its listed values", nil)
	}
	session, err := s.session(req.ValueId.SessionId)
	if err != nil {
		return none, err
	}
	if err := session.app.Choose(ctx, string(req.ValueId.ConfigId), string(req.ValueId.Value)); err != nil {
		return none, sdk.NewRequestError(codeInvalidParams, err.Error(), nil)
	}
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: session.pickers()}, nil
}
